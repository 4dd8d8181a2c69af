// Keeps the page current. The server renders it again, and only what differs is changed, so that focus,
// scroll, open menus and half-typed text stay. It asks only after an event, so an idle page is silent.
"use strict";

const byId = (id) => document.getElementById(id);
const main = byId("main");

function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  // What the script fills in itself is kept, unless it is a chart whose data changed.
  if (old.hasAttribute("data-keep") && fresh.hasAttribute("data-keep") && old.dataset.chart === fresh.dataset.chart) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    value === null ? old.removeAttribute(name) : old.setAttribute(name, value);
  }
  const wanted = new Set([...fresh.children].map((child) => child.id));
  const named = new Map();
  const unnamed = [];
  for (const child of [...old.childNodes]) {
    if (!child.id) unnamed.push(child);
    else if (wanted.has(child.id)) named.set(child.id, child);
    else child.remove();
  }
  const children = [...fresh.childNodes].map((child) => {
    const at = child.id ? -1 : unnamed.findIndex((each) => each.nodeName === child.nodeName);
    const match = child.id ? named.get(child.id) : at >= 0 && unnamed.splice(at, 1)[0];
    if (!match || match.nodeName !== child.nodeName || match.dataset?.chart !== child.dataset?.chart) return child;
    morph(match, child);
    return match;
  });
  const kept = new Set(children);
  // An element that is moved loses its focus and scroll, so text is what moves around the elements.
  for (const child of [...old.childNodes]) if (!kept.has(child)) child.remove();
  let previous = null;
  for (const child of children) {
    const place = previous ? previous.nextSibling : old.firstChild;
    let ahead = place;
    while (ahead && ahead !== child && ahead.nodeType === Node.TEXT_NODE) ahead = ahead.nextSibling;
    if (ahead !== child) old.insertBefore(child, place);
    previous = child;
  }
}

let latest = 0;
async function refresh() {
  const turn = ++latest;
  const response = await fetch(location.href, { headers: { Accept: "text/html" } });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (turn !== latest) return;
  if (response.status === 401) return location.reload();
  // A passing failure must not wipe out what the operator is reading or typing.
  if (!response.ok) throw new Error(page.querySelector(".empty p")?.textContent ?? response.statusText);
  const focused = document.activeElement;
  const before = byId("workspace")?.dataset.card;
  morph(main, page.getElementById("main"));
  byId("language").href = page.getElementById("language").getAttribute("href");
  // A card that changed columns is a new element with the same id.
  if (focused.id && document.activeElement !== focused) byId(focused.id)?.focus({ preventScroll: true });
  const now = byId("workspace")?.dataset.card;
  if (now !== before) {
    byId(now ? "workspace" : `open-${before}`)?.focus({ preventScroll: true });
    showOpenNode();
  }
  showStreams();
  loadCharts();
  document.dispatchEvent(new Event("refreshed"));
}

// The workspace narrows the graph. Only the graph scrolls, so that the page stays where it is.
function showOpenNode() {
  const node = main.querySelector(".node.open");
  if (!node) return;
  const frame = node.closest(".scroll");
  const [inner, outer] = [node, frame].map((element) => element.getBoundingClientRect());
  frame.scrollBy((inner.left + inner.right - outer.left - outer.right) / 2, (inner.top + inner.bottom - outer.top - outer.bottom) / 2);
}

// One request at a time, with a rest as long as it took, however fast the events come.
let stale = false;
let catchingUp = false;
async function catchUp() {
  stale = true;
  if (catchingUp) return;
  catchingUp = true;
  while (stale && !document.hidden) {
    stale = false;
    const began = performance.now();
    const failed = await refresh().then(() => false, () => true);
    byId("offline").hidden = !failed && source?.readyState !== EventSource.CLOSED;
    stale ||= failed;
    await new Promise((resume) => setTimeout(resume, failed ? 2000 : Math.max(100, performance.now() - began)));
  }
  catchingUp = false;
}

// What each running card has said so far.
const streams = new Map();
function showStreams() {
  for (const element of main.querySelectorAll("[data-stream]")) {
    const text = streams.get(element.dataset.stream) ?? "";
    if (element.textContent !== text) element.textContent = text;
  }
}

let source;
let after = main.dataset.after;
function listen() {
  source?.close();
  // A browser allows a server six connections, and hidden tabs would use them up.
  if (!main.dataset.events || document.hidden) return;
  const address = new URL(main.dataset.events, location.href);
  address.searchParams.set("after", after);
  const own = (source = new EventSource(address));
  own.onopen = () => {
    byId("offline").hidden = true;
    if (stale) catchUp();
  };
  own.onerror = () => {
    byId("offline").hidden = false;
    // The browser reconnects by itself, unless it was refused: by a proxy, or for a revoked token.
    if (own.readyState === EventSource.CLOSED) setTimeout(() => source === own && (catchUp(), listen()), 3000);
  };
  own.onmessage = (message) => {
    after = message.lastEventId;
    const { type, card_id: card, text } = JSON.parse(message.data);
    if (type === "text" || type === "note") {
      streams.set(card, (streams.get(card) ?? "") + text + (type === "note" ? "\n" : ""));
      return showStreams();
    }
    if (type === "running") streams.delete(card);
    catchUp();
  };
}

let chartsAsked = false;
function loadCharts() {
  if (chartsAsked || !main.querySelector("[data-chart]")) return;
  chartsAsked = true;
  document.head.append(Object.assign(document.createElement("script"), { src: main.dataset.charts }));
}

function toast(text) {
  const box = Object.assign(byId("toast"), { textContent: text, hidden: false });
  clearTimeout(box.timer);
  box.timer = setTimeout(() => (box.hidden = true), 8000);
}

const explain = (error) => (error instanceof TypeError ? byId("toast").dataset.unreachable : error.message);

// Goes to another state of this page, such as an open card, a search or the next page of a list.
async function go(address, replace = false) {
  history[replace ? "replaceState" : "pushState"](null, "", address);
  document.body.classList.add("loading");
  await refresh().catch((error) => toast(explain(error)));
  document.body.classList.remove("loading");
}

document.addEventListener("click", (event) => {
  for (const menu of main.querySelectorAll(".menu[open]")) menu.open = menu.contains(event.target);
  const link = event.target.closest("a[data-soft]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const list = link.closest(".pager")?.parentElement;
  go(link.getAttribute("href")).then(() => list?.getBoundingClientRect().top < 0 && list.scrollIntoView());
});

document.addEventListener("keydown", (event) => {
  if (event.isComposing || document.querySelector(":popover-open, dialog[open]")) return;
  const menu = main.querySelector(".menu[open]");
  if (event.key === "Escape" && menu) {
    menu.open = false;
    menu.querySelector("summary").focus();
  } else if (event.key === "Escape") {
    byId("close")?.click();
  } else if (event.key === "/" && byId("search") && !event.target.closest("input, textarea, select")) {
    event.preventDefault();
    byId("search").focus();
  }
});

byId("theme").addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
  document.cookie = `theme=${dataset.theme}; path=/; max-age=31536000; samesite=lax`;
  document.dispatchEvent(new Event("themed"));
});

addEventListener("popstate", catchUp);
document.addEventListener("visibilitychange", listen);
listen();
showOpenNode();
loadCharts();
