// Starts Chromium and Firefox with nothing that would reach the network.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

import { type Browser, type Page, launch } from "puppeteer-core";

/** The program that `variable` names, or the first of `names` on the PATH. */
function program(variable: string, names: string[]): string {
  const folders = (process.env["PATH"] ?? "").split(delimiter);
  const paths = names.flatMap((name) => folders.map((folder) => join(folder, name)));
  const path = process.env[variable] ?? paths.find(existsSync);
  assert.ok(path, `${names[0]} is not on the PATH; install it, or name it in ${variable}`);
  return path;
}

/** Puppeteer's own limit of 30 seconds is too short for a busy machine. */
const PATIENT = { timeout: 300_000, protocolTimeout: 300_000 };

export async function newPage(browser: Browser): Promise<Page> {
  const page = await browser.newPage();
  page.setDefaultTimeout(PATIENT.timeout);
  return page;
}

export const BROWSERS = {
  Chromium: () =>
    launch({
      ...PATIENT,
      executablePath: program("CHROMIUM", ["chromium", "google-chrome", "chromium-browser"]),
      args: [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-gpu",
        "--disable-quic",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        // Chromium refuses to start as root with its sandbox.
        ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
      ],
    }),
  Firefox: () =>
    launch({
      ...PATIENT,
      browser: "firefox",
      executablePath: program("FIREFOX", ["firefox-esr", "firefox"]),
      extraPrefsFirefox: {
        "app.normandy.enabled": false,
        "app.update.enabled": false,
        "datareporting.healthreport.uploadEnabled": false,
        "datareporting.policy.dataSubmissionEnabled": false,
        "dom.push.connection.enabled": false,
        "extensions.update.enabled": false,
        "media.gmp-manager.updateEnabled": false,
        "network.captive-portal-service.enabled": false,
        "network.connectivity-service.enabled": false,
        "network.dns.disabled": true,
        "toolkit.telemetry.enabled": false,
      },
    }),
};
