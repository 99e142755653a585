// Starts the machine's own Chromium or Firefox, cut off from the network.
import {execFileSync} from "node:child_process";
import puppeteer from "puppeteer-core";

const OFFLINE_CHROMIUM = [
  "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync",
  "--host-resolver-rules=MAP * ~NOTFOUND",
];
const OFFLINE_FIREFOX = {
  "network.dns.disabled": true, "network.captive-portal-service.enabled": false, "network.connectivity-service.enabled": false,
  "browser.region.network.url": "", "dom.push.connection.enabled": false, "services.settings.server": "data:,#remote-settings-dummy/v1",
};
// A page that comes back from this cache is not loaded again, and the driver loses track of it.
const NO_PAGE_CACHE = {"browser.sessionhistory.max_total_viewers": 0};

const onPath = (command) => execFileSync("sh", ["-c", `command -v ${command}`], {encoding: "utf8"}).trim();

/** `command` is chromium or firefox-esr. */
export function launch(command) {
  const common = {executablePath: onPath(command), headless: true, timeout: 120_000, defaultViewport: {width: 1280, height: 800}};
  if (command !== "chromium") return puppeteer.launch({...common, browser: "firefox", extraPrefsFirefox: {...OFFLINE_FIREFOX, ...NO_PAGE_CACHE}});
  const asRoot = process.getuid() === 0 ? ["--no-sandbox"] : [];
  return puppeteer.launch({...common, pipe: true, args: [...OFFLINE_CHROMIUM, ...asRoot]});
}
