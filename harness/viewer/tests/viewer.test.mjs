import assert from "node:assert/strict";
import { test } from "node:test";
import { clickAt, drawn, open, painted, pixel, runScenario } from "./browser.mjs";

const details = (page) => page.innerText("#details");
const laneOf = (view, host) => view.of("host").find((name) => name.text === host).y - 6;
const centreOf = ({ points }) => [points[2], points[1]];

test("a failure opens on its violation, with the lie beside the truth", async () => {
  const page = await open("tour");
  assert.equal(await page.innerText("#verdict"), "FAIL");
  assert.match(await page.innerText("#title"), /^true amounts: not so for Order/);
  assert.match(await details(page), /Violation[^]*At 0.520s on south/);
  const view = await drawn(page);
  assert.deepEqual(view.texts("host"), ["head", "north", "south"]);
  assert.ok(view.texts("label").includes("Order amount: 99 (truth: 10)"));
  const [flag] = view.of("flag");
  assert.equal(flag.cy, laneOf(view, "south"));
  assert.equal(await pixel(page, flag.cx + 8, flag.cy), flag.fill);
});

test("losses end where they happened and name their fault, and faults are bands", async () => {
  const page = await open("tour");
  await page.keyboard.press("Escape");
  const view = await drawn(page);
  const [toCrashed, intoPartition] = view.of("lost").map(({ points }) => points[3]);
  assert.ok(Math.abs(toCrashed - laneOf(view, "north")) < 20);
  assert.ok(Math.abs(intoPartition - laneOf(view, "head")) <= 40);
  assert.deepEqual(view.texts("label").filter((label) => label.includes("lost")).sort(), ["Order lost (crash)", "Order lost (partition)"]);
  for (const [band, host] of [["crash", "north"], ["pause", "north"], ["partition", "south"], ["role", "head"]]) {
    const [{ y, height }, ...others] = view.of(band);
    assert.ok(Math.abs(y + height / 2 - laneOf(view, host)) < 1 && others.length === 0, band);
  }
  assert.ok(Math.abs(view.of("crash")[0].width - view.of("partition")[0].width) < 1);
  assert.equal(view.of("fault").length, 4);
});

test("a click shows the payload and the hosts' state, and what led to it", async () => {
  const page = await open("tour");
  await clickAt(page, ...centreOf((await drawn(page)).of("lie")[0]));
  assert.match(await details(page), /head → south[^]*"amount": 99[^]*The truth[^]*"amount": 10[^]*up, leader[^]*0.420s: books 10 rent/);
  const view = await drawn(page);
  const stressed = (host) => view.of("mark").filter((mark) => mark.cy === laneOf(view, host)).map((mark) => mark.opacity === 1);
  assert.deepEqual(stressed("north"), [false, false, false, false]);
  assert.deepEqual(stressed("south"), [true, true, true, false]);
});

test("heartbeats are hidden at first, and filters hide types and hosts", async () => {
  const page = await open("tour");
  const delivered = async () => (await drawn(page)).of("delivered").length;
  assert.equal(await delivered(), 8);
  await page.getByLabel("Beat").check();
  assert.equal(await delivered(), 16);
  assert.ok((await drawn(page)).texts("label").length > 0);
  await page.getByLabel("north").uncheck();
  assert.deepEqual([await delivered(), (await drawn(page)).texts("host")], [8, ["head", "south"]]);
  await page.locator("#types").getByLabel("Order").uncheck();
  await page.locator("#types").getByLabel("Beat").uncheck();
  assert.equal(await delivered(), 0);
  await page.locator("#types").getByLabel("all").check();
  assert.equal(await delivered(), 8);
});

test("buttons, keys, the wheel and a drag zoom and pan", async () => {
  const page = await open("tour");
  const band = async () => (await drawn(page)).of("partition")[0];
  await page.keyboard.press("Escape");
  await page.click("#fit");
  const whole = await band();
  await page.click("#zoom-in");
  assert.ok(Math.abs((await band()).width - 2 * whole.width) < 1);
  await page.keyboard.press("Shift+ArrowRight");
  const panned = await band();
  await page.mouse.move(500, 700);
  await page.mouse.down();
  await page.mouse.move(620, 700, { steps: 4 });
  await page.mouse.up();
  assert.ok(Math.abs((await band()).x - panned.x - 120) < 1);
  await page.click("#zoom-out");
  assert.ok(Math.abs((await band()).width - whole.width) < 1);
  await page.mouse.move(600, 500);
  await page.mouse.wheel(0, -200);
  assert.ok((await band()).width > 1.5 * whole.width);
  await page.keyboard.press("0");
  assert.deepEqual(await band(), whole);
  await page.click("#to-violation");
  assert.match(await details(page), /^Violation/);
});

test("keys and buttons step through events, and a search through its matches", async () => {
  const page = await open("tour");
  await page.keyboard.press("ArrowRight");
  assert.match(await details(page), /books 99 rent/);
  await page.click("#previous");
  await page.keyboard.press("ArrowLeft");
  assert.match(await details(page), /^Order[^]*The truth/);
  await page.click("#next");
  assert.match(await details(page), /^Violation/);
  await page.keyboard.press("/");
  await page.keyboard.type("LOST");
  assert.equal(await page.innerText("#matches"), "2 found");
  await page.keyboard.press("Enter");
  assert.match(await details(page), /lost \(crash\) at 0.220s/);
  await page.keyboard.press("Enter");
  assert.match(await details(page), /lost \(partition\) at 0.300s/);
});

test("the topology shows roles, crashes and cut links at each moment, and plays", async () => {
  const page = await open("tour");
  await page.click("#show-topology");
  const at = async (time) => {
    await page.fill("#scrubber", String(time));
    return drawn(page);
  };
  const [calm, crashed, cut] = [await at(110), await at(200), await at(320)];
  assert.deepEqual([calm.texts("state"), calm.of("link").length, calm.of("message").length], [["leader"], 3, 2]);
  assert.deepEqual(crashed.texts("state"), ["leader", "down"]);
  assert.deepEqual([cut.of("cut").length, cut.of("link").length, cut.texts("fault-name")], [2, 1, ["partition south"]]);
  await page.selectOption("#speed", "10");
  await page.click("#play");
  await page.waitForFunction(() => document.getElementById("scrubber").value === "590");
  const end = await drawn(page);
  assert.deepEqual([end.texts("clock"), end.of("violation").length, await page.innerText("#play")], [["0.590s"], 1, "Play"]);
  await page.click("#show-diagram");
  assert.equal((await drawn(page)).of("lane").length, 3);
});

test("markup in names and payloads shows as text", async () => {
  const page = await open("markup");
  const view = await drawn(page);
  assert.deepEqual(view.texts("host"), ["<b>head</b>", "</script><script>docu…", '<!--"&amp;']);
  await clickAt(page, ...centreOf(view.of("lie")[0]));
  assert.match(await details(page), /<b>head<\/b> → <!--"&amp;[^]*<\/script><img src=x/);
  assert.equal(await page.title(), "fail: seed 0");
  assert.deepEqual([await page.locator("script").count(), await page.locator("img, b").count()], [2, 0]);
  await page.getByLabel("Beat").check();
  await page.fill("#search", "18446744073709551615");
  assert.equal(await page.innerText("#matches"), "10 found");
});

test("a long run keeps the window around the violation, and says so", async () => {
  const page = await open("long");
  assert.match(await page.innerText("#notice"), /keeps 100,000 events.*around the violation. [\d,]+ earlier and [\d,]+ later/);
  const view = await drawn(page);
  assert.deepEqual([view.of("flag").length, view.of("role").length], [1, 1]);
  await page.click("#fit");
  const whole = await drawn(page);
  assert.ok(whole.of("delivered").length < 2000 && whole.of("lie").length === 1);
});

test("many lanes scroll, in a page from the command line", async () => {
  runScenario("heartbeat-crash", "--set", "params.hosts=60", "--set", "duration=5s");
  const page = await open("heartbeat-crash");
  assert.equal(await page.innerText("#verdict"), "PASS");
  const top = await drawn(page);
  assert.ok(top.texts("host")[0] === "node-0" && top.of("crash").length === 1 && top.of("lost").length > 0);
  await page.keyboard.press("ArrowDown");
  await painted(page);
  assert.equal((await drawn(page)).texts("host")[0], "node-3");
});
