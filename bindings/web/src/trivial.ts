// The `trivial` scheme: the client sends nothing, and the server sends every slot.

import type { Bytes } from "./bytes.js";
import { KIND_PREAMBLE, type Manifest } from "./messages.js";
import type { Scheme } from "./scheme.js";

// Each costs some memory and time however small it is.
const MOST_SLOTS = 2 ** 21;

export function trivialScheme(manifest: Manifest): Scheme {
  const size = manifest.slotSize * manifest.slotCount;
  return {
    traffic: () => (manifest.slotCount <= MOST_SLOTS ? size : Number.POSITIVE_INFINITY),
    batch(firstSlots) {
      let slots: Bytes[] = [];
      return {
        async fetch(post) {
          slots = await post([], [{ kind: KIND_PREAMBLE, query: 0, bytes: size }]);
        },
        decode: () => new Array(firstSlots.length).fill({ first: 0, bytes: slots[0] }),
        wipe() {},
      };
    },
  };
}
