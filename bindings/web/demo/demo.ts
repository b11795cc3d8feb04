// The page of `serve --demo`. Whatever comes from the server or the user is shown only as text.

import { textOf, toHex } from "../src/bytes.js";
import { Client, type Exchange, type Info, InputError, type Row } from "../src/index.js";

const MOST_SHOWN_RECORDS = 100;
const MOST_SHOWN_BYTES = 4096;

const element = (id: string): HTMLElement => document.getElementById(id) as HTMLElement;
const input = (id: string): HTMLInputElement => element(id) as HTMLInputElement;

function textIn(tag: string, text: string): HTMLElement {
  return Object.assign(document.createElement(tag), { textContent: text });
}

function listOf(row: Row): HTMLElement {
  const list = document.createElement("dl");
  for (const [name, value] of Object.entries(row)) {
    list.append(
      textIn("dt", name),
      textIn("dd", typeof value === "string" ? value : JSON.stringify(value)),
    );
  }
  return list;
}

function formatSize(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  const number = (bytes / 1000 ** power).toLocaleString("en", { maximumSignificantDigits: 3 });
  return `${number} ${["bytes", "KB", "MB", "GB", "TB"][power]}`;
}

function spacedHex(bytes: Uint8Array): string {
  return toHex(new Uint8Array(bytes)).replace(/.{8}(?!$)/g, "$& ");
}

async function answerFor(client: Client, info: Info, key: string): Promise<HTMLElement[]> {
  if (info.layout === "hashes") {
    const [count] = await client.passwordCounts([key]);
    const times = `This password is in the list, with a count of ${count.toLocaleString("en")}.`;
    return [textIn("p", count === 0 ? "This password is not in the list." : times)];
  }
  if (info.layout === "files" || info.layout === "array") {
    const bytes = await client.getBytes(key);
    if (!bytes) return [textIn("p", "There is no such file.")];
    const text = textOf(new Uint8Array(bytes)) ?? spacedHex(bytes.subarray(0, MOST_SHOWN_BYTES));
    const cut = text.length > MOST_SHOWN_BYTES ? `${text.slice(0, MOST_SHOWN_BYTES)}...` : text;
    return [listOf({ size: formatSize(bytes.length) }), textIn("pre", cut)];
  }
  const records = await client.get(key);
  if (records.length === 0) return [textIn("p", "No record has this key.")];
  const rest = records.length - MOST_SHOWN_RECORDS;
  const shown = records.slice(0, MOST_SHOWN_RECORDS).map(listOf);
  return rest > 0 ? [...shown, textIn("p", `There are ${rest} more.`)] : shown;
}

function seenIn(exchanges: Exchange[], milliseconds: number): HTMLElement[] {
  const total = (part: (exchange: Exchange) => number): number =>
    exchanges.reduce((sum, one) => sum + part(one), 0);
  const figures = listOf({
    Received: formatSize(total(({ sent }) => sent.length)),
    "Sent back": formatSize(total(({ receivedBytes }) => receivedBytes)),
    "Its own time": `${Math.max(0, ...exchanges.map((one) => one.serverMilliseconds ?? 0)).toFixed(1)} ms`,
    "Whole look-up": `${milliseconds.toFixed(0)} ms`,
  });
  const query = exchanges.find(({ sent }) => sent.length > MOST_SHOWN_BYTES)?.sent;
  if (!query) {
    return [
      figures,
      textIn("p", "No query: this database is so small that the page fetched it whole."),
    ];
  }
  const middle = query.subarray(query.length >> 1).subarray(0, 60);
  return [figures, textIn("pre", `Part of the encrypted query:\n${spacedHex(middle)}`)];
}

// Runs one action at a time, and shows its failure.
async function attempt(action: () => Promise<void>): Promise<void> {
  const buttons = document.querySelectorAll("button");
  for (const button of buttons) button.disabled = true;
  element("error").textContent = "";
  element("result").hidden = true;
  try {
    await action();
  } catch (error) {
    element("error").textContent = error instanceof Error ? error.message : String(error);
  }
  for (const button of buttons) button.disabled = button.id === "ask" && input("key").disabled;
}

function labelFor({ layout, keyColumn }: Info): string {
  if (layout === "hashes") return "Password";
  if (layout === "array") return "Index";
  return layout === "files" ? "File name" : `Key (${keyColumn})`;
}

async function connect(): Promise<void> {
  let exchanges: Exchange[] = [];
  input("key").disabled = true;
  element("summary").textContent = "";
  const client = new Client(new URL(".", location.href), {
    db: input("db").value.trim(),
    token: input("token").value || undefined,
    onExchange: (exchange) => exchanges.push(exchange),
  });
  const info = await client.info().catch((error) => {
    if (error instanceof InputError) element("access").toggleAttribute("open", true);
    throw error;
  });
  const records = info.records.toLocaleString("en");
  element("summary").textContent =
    `${info.name} has ${records} records in ${formatSize(info.bytes)}. The server cannot tell which you ask for.`;
  element("key-label").textContent = labelFor(info);
  input("key").type = info.layout === "hashes" ? "password" : "text";
  input("key").disabled = false;
  input("key").focus();

  onSubmit("lookup", async () => {
    exchanges = [];
    const start = performance.now();
    element("answer").replaceChildren(...(await answerFor(client, info, input("key").value)));
    element("seen").replaceChildren(...seenIn(exchanges, performance.now() - start));
    element("result").hidden = false;
  });
}

function onSubmit(form: string, action: () => Promise<void>): void {
  element(form).onsubmit = (event) => {
    event.preventDefault();
    return attempt(action);
  };
}

onSubmit("connect", connect);
await attempt(connect);
