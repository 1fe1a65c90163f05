// The pages that `sennit` writes, used in Chromium. `SENNIT` and `CHROMIUM` name the programs.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { after, afterEach, test } from "node:test";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

const ROOT = resolve(import.meta.dirname, "../..");
const SENNIT = resolve(process.env.SENNIT ?? join(ROOT, "target/debug/sennit"));
const LOCKER = join(ROOT, "examples/locker.snt");
const QUIET = ["gpu", "quic", "background-networking", "component-update", "sync"];

const onPath = (name) => process.env.PATH.split(delimiter).map((each) => join(each, name)).find(existsSync);
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? onPath("chromium-headless-shell") ?? onPath("chromium"),
  args: QUIET.map((feature) => `--disable-${feature}`),
});
const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
const folder = mkdtempSync(join(tmpdir(), "sennit-"));

const troubles = [];
page.on("pageerror", (error) => troubles.push(error.message));
page.on("console", (message) => troubles.push(message.text()));
page.on("request", (request) => request.isNavigationRequest() || troubles.push(request.url()));
afterEach(() => assert.deepEqual(troubles.splice(0), []));
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

function model(name, text) {
  writeFileSync(join(folder, name), text);
  return name;
}

// Runs a command that must end with this code and write page.html, and opens that.
async function open(code, ...words) {
  rmSync(join(folder, "page.html"), { force: true });
  const run = spawnSync(SENNIT, words, { cwd: folder, encoding: "utf8" });
  assert.equal(run.status, code, run.stdout + run.stderr);
  await page.goto(pathToFileURL(join(folder, "page.html")).href);
}

const texts = (selector) => page.locator(selector).allTextContents();
const state = (text) => page.locator("#canvas .state", { hasText: text });
const shown = () => texts("#details .card .code");

test("a click shows a state's variables and constraint", async () => {
  await open(0, "explore", LOCKER, "-m", "Locker", "-o", "page.html");
  assert.deepEqual((await texts("#canvas .heading")).sort(), ["Empty", "Full", "Opening", "Refusing"]);
  assert.deepEqual((await texts("#canvas .output text")).sort(), ["!beep", "!open"]);
  assert.deepEqual(await texts("#canvas .state:has(.accepting) .heading"), ["Empty"]);
  await state("Full").click();
  assert.deepEqual(await shown(), ["at = Full", "pin = _", "where pin >= 1000", "where pin <= 9999"]);
  await page.locator("#details .row", { hasText: "!beep" }).click();
  assert.equal((await shown())[0], "at = Refusing");
});

test("the picture pans, zooms around the pointer, and fits again", async () => {
  await open(0, "explore", LOCKER, "-m", "Locker", "-o", "page.html");
  const box = () => state("Full").locator(".box").boundingBox();
  const near = (a, b) => assert.ok(Math.abs(a - b) < 3, `${a} is not near ${b}`);
  const first = await box();
  await page.mouse.move(first.x + 5, first.y + 5);
  await page.mouse.down();
  await page.mouse.move(first.x + 105, first.y + 45);
  await page.mouse.up();
  const moved = await box();
  near(moved.x, first.x + 100);
  near(moved.y, first.y + 40);
  assert.equal((await shown())[0], "at = Empty", "a drag is no click");
  await page.mouse.move(moved.x, moved.y);
  await page.mouse.wheel(0, -200);
  await page.waitForFunction(() => canvas.scale > 1.5);
  near((await box()).x, moved.x);
  await page.click("#zoom-out");
  await page.click("#zoom-fit");
  assert.deepEqual(await box(), first);
});

test("a failing check opens first, and its trace can be stepped through", async () => {
  const checks = `import ${JSON.stringify(LOCKER)};
    check sound: safe(Locker);
    check silent: never(Locker, ...; beep);`;
  await open(1, "check", model("checks.snt", checks), "-o", "page.html");
  assert.deepEqual(await texts("#title, #verdict"), ["silent", "fails"]);
  assert.equal(await page.locator("#canvas path.halo").count(), 3);
  for (const [turn, location] of [[1, "Full"], [2, "Refusing"], [3, "Full"], [3, "Full"]]) {
    await page.keyboard.press("ArrowRight");
    assert.deepEqual(await texts("#run-title"), [`Trace: step ${turn} of 3`]);
    assert.equal(await page.getAttribute("#canvas .halo.current", "data-turns"), `${turn}`);
    assert.deepEqual(await texts("#canvas .selected .heading"), [location]);
  }
  await page.click("#back");
  assert.match((await texts(".turn.current"))[0], /enter.*Full → Refusing/);
  await page.click("#views button");
  assert.deepEqual(await texts("#title, #verdict"), ["sound", "holds"]);
  assert.ok(await page.isHidden("#run"));
});

test("a large graph opens folded, and every state can be reached", async () => {
  const grid = `input right; input up;
    machine Grid {
      var x: int = 0; var y: int = 0;
      on right where x < 49 { x += 1; }
      on up where y < 99 { y += 1; }
    }`;
  await open(0, "explore", model("grid.snt", grid), "-o", "page.html");
  assert.match(await page.textContent("#folded"), /of 5,000 states are drawn/);
  await page.locator("#canvas .state .fold").first().click();
  const before = await shown();
  await page.locator("#neighbours .out .card").first().click();
  assert.notDeepEqual(await shown(), before);
  await page.fill("#search", "x = 4");
  assert.deepEqual(await texts("#results h2"), ["100 states found"]);
  await page.fill("#search", "x=49 && y = 99");
  await page.keyboard.press("Enter");
  assert.deepEqual(await shown(), ["x = 49", "y = 99"]);
  assert.deepEqual(await texts("#neighbours h3"), ["2 steps in", "State", "0 steps out"]);
});

test("a test's page shows its coverage on the source", async () => {
  const lamp = model("lamp.snt", [
    "input push; input kick;",
    "machine Lamp {",
    "  var lit: bool = false;",
    "  on push { lit = !lit; }",
    "  on kick where lit && !lit;",
    "}",
  ].join("\n"));
  await open(0, "test", lamp, "--seed=1", "--steps=10", "--html=page.html", "--", SENNIT, "serve", lamp);
  assert.ok(await page.isVisible("#source"));
  assert.deepEqual(await texts(".source-line.covered .end"), ["4"]);
  assert.deepEqual(await texts(".source-line.missed .end"), ["5"]);
});

test("names stay text", async () => {
  const name = `</script><i onclick="x()">'&lt;<!--`;
  const odd = `input \`${name}\`;
    machine \`${name}M\` {
      var \`${name}v\`: string = "</svg>\\n\\u{0}";
      on \`${name}\` { assert false, "</script><i>"; }
    }`;
  await open(1, "explore", model("odd.snt", odd), "-o", "page.html");
  assert.equal(await page.title(), `${name}M`);
  assert.deepEqual(await texts("#canvas .arrow text"), [`?${name}`]);
  await page.click("[data-tab=source]");
  assert.deepEqual(await texts("#source .code"), odd.split("\n"));
  assert.equal(await page.locator("i").count(), 0);
});
