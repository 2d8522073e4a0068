// Reads uploads from files, and writes what the daemon sends to files.

import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { open, rename, rm, writeFile } from "node:fs/promises";
import { basename, extname } from "node:path";
import { create, isMessage, type Message } from "@bufbuild/protobuf";
import {
  type Download,
  DownloadSchema,
  PdfResponseSchema,
  type ReadDownloadResponse,
  ScreenshotResponseSchema,
} from "./gen/pb.js";

const IMAGE_FORMATS: Record<string, string> = { ".jpg": "jpeg", ".jpeg": "jpeg", ".webp": "webp" };

/** It reads at once, because a step is made without waiting. */
export function readUpload(path: string): { name: string; data: Uint8Array } {
  return { name: basename(path), data: readFileSync(path) };
}

export function imageFormat(path = ""): string {
  return IMAGE_FORMATS[extname(path).toLowerCase()] ?? "png";
}

export async function saveReply(reply: Message, path: string): Promise<void> {
  if (isMessage(reply, ScreenshotResponseSchema)) await writeFile(path, reply.image);
  if (isMessage(reply, PdfResponseSchema)) await writeFile(path, reply.pdf);
}

/** Writes beside `path` first, so that a failure leaves neither half a file nor a ruined older one. */
export async function savePieces(pieces: AsyncIterable<ReadDownloadResponse>, path: string): Promise<Download> {
  const partial = `${path}.${randomUUID().slice(0, 8)}.part`;
  const file = await open(partial, "wx");
  try {
    let download = create(DownloadSchema);
    for await (const piece of pieces) {
      download = piece.download ?? download;
      await file.appendFile(piece.data);
    }
    await file.close();
    await rename(partial, path);
    return download;
  } finally {
    await file.close();
    await rm(partial, { force: true });
  }
}
