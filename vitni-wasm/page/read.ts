// Reads files as people saved them: in folders, compressed with gzip, or as UTF-16.

import type { NamedBlob } from "./model.js";

const MAX_BYTES = 1 << 30;

/** Archives store lines whole between their own bytes, which would read as damage. */
const PACKED: [ending: string, offset: number, mark: string][] = [
  ["zip", 0, "PK\x03\x04"],
  ["zst", 0, "\x28\xb5\x2f\xfd"],
  ["tar", 257, "ustar"],
];

/** A copy of a file in memory. A browser cannot read a file again once the file has changed. */
export async function snapshot({ name, blob }: NamedBlob): Promise<Blob> {
  if (blob.size > MAX_BYTES) throw new Error(`${name} is over 1 GiB. Use the command line for it.`);
  const bytes = await blob.arrayBuffer().catch(() => undefined);
  if (bytes?.byteLength !== blob.size)
    throw new Error(`${name} has changed on disk, or cannot be read. Add it again.`);
  return new Blob([bytes]);
}

/** A file's text, as UTF-8. */
export async function readText(file: NamedBlob): Promise<Blob> {
  let blob = await snapshot(file);
  if (await has(blob, 0, "\x1f\x8b")) {
    blob = await through(blob.stream().pipeThrough(new DecompressionStream("gzip"))).catch(() => {
      const causes = "is damaged, is several gzip files joined, or holds over 1 GiB";
      throw new Error(`${file.name} ${causes}. Unpack it, or use the command line.`);
    });
  }
  for (const [ending, offset, mark] of PACKED) {
    if (await has(blob, offset, mark))
      throw new Error(`${file.name} is a .${ending} file. Unpack it first.`);
  }
  const [isLittle, isBig] = [await has(blob, 0, "\xff\xfe"), await has(blob, 0, "\xfe\xff")];
  if (!isLittle && !isBig) return blob;
  const text = blob.stream().pipeThrough(new TextDecoderStream(isBig ? "utf-16be" : "utf-16le"));
  return through(text.pipeThrough(new TextEncoderStream()));
}

async function has(blob: Blob, offset: number, mark: string): Promise<boolean> {
  const bytes = await blob.slice(offset, offset + mark.length).arrayBuffer();
  return String.fromCharCode(...new Uint8Array(bytes)) === mark;
}

async function through(stream: ReadableStream<Uint8Array>): Promise<Blob> {
  const [reader, pieces] = [stream.getReader(), [] as BlobPart[]];
  for (let size = 0, piece; (piece = (await reader.read()).value);) {
    if ((size += piece.length) > MAX_BYTES) throw new Error("The text is over 1 GiB.");
    pieces.push(piece as BlobPart);
  }
  return new Blob(pieces);
}

/** The files of a file input, named by their paths if a folder was chosen. */
export function chosen(files: Iterable<File>): NamedBlob[] {
  return byName([...files].map((blob) => ({ name: blob.webkitRelativePath || blob.name, blob })));
}

/** The files of a drop, with every file beneath each folder. */
export async function dropped({ items }: DataTransfer): Promise<NamedBlob[]> {
  const found = [...items].map((item) => {
    const [entry, blob] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry?.isDirectory ? beneath(entry) : chosen(blob ? [blob] : []);
  });
  return byName((await Promise.all(found)).flat());
}

async function beneath(entry: FileSystemEntry): Promise<NamedBlob[]> {
  const name = entry.fullPath.slice(1);
  const unreadable = () => Promise.reject(new Error(`${name} cannot be read.`));
  if (entry.isFile) {
    const file = new Promise<File>((ok, fail) => (entry as FileSystemFileEntry).file(ok, fail));
    return [{ name, blob: await file.catch(unreadable) }];
  }
  const [reader, files] = [(entry as FileSystemDirectoryEntry).createReader(), [] as NamedBlob[][]];
  // A reader gives a hundred entries at a time.
  const more = () => new Promise<FileSystemEntry[]>((ok, fail) => reader.readEntries(ok, fail));
  for (let entries; (entries = await more().catch(unreadable)).length > 0;)
    files.push(...(await Promise.all(entries.map(beneath))));
  return files.flat();
}

function byName(files: NamedBlob[]): NamedBlob[] {
  return files.sort((a, b) => Number(a.name > b.name) - Number(a.name < b.name));
}
