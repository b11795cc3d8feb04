// The `array` layout: records of one size, asked for by their index. A match has them as `bytes`.

import { quote, refuseManifest } from "../errors.js";
import { trimAscii } from "../keys/text.js";
import { contentsBytes } from "../slots.js";
import { type OpenLayout, requireKeys } from "./layout.js";

export const openArray: OpenLayout = (manifest) => {
  const { recordCount } = manifest;
  const size = manifest.array?.recordSize ?? 0;
  const perSlot = size === 0 ? 0 : Math.floor(contentsBytes(manifest) / size);
  requireKeys(manifest, "", "index");
  const slots = Math.max(1, Math.ceil(recordCount / perSlot));
  if (perSlot === 0 || manifest.slotsPerLookup !== 1 || manifest.slotCount !== slots) {
    refuseManifest("its records do not fill its slots");
  }

  return () => ({
    async ask(text) {
      const isFit = /^[0-9]+$/.test(trimAscii(text)) && Number(text) < recordCount;
      const index = isFit ? Number(text) : 0;
      const start = (index % perSlot) * size;
      const fault = `${quote(text)} is not an index: the array has ${recordCount} records, counted from 0`;
      return {
        firstSlot: Math.floor(index / perSlot),
        fault: isFit ? undefined : fault,
        find: ([slot]) => new Map([["", [{ bytes: slot.slice(start, start + size) }]]]),
      };
    },
  });
};
