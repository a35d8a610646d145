// Draws the page from its data. Strings reach the document only as text nodes.

const data = JSON.parse(document.getElementById("data").textContent);
const PAGE = 20;
const ROWS = 6;
const ofEpisodes = data.unit === "episode";

const byId = (id) => document.getElementById(id);
const number = (count) => count.toLocaleString("en-US");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const percent = (rate) => (rate === null ? "none" : `${(rate * 100).toFixed(1)}%`);
const range = ({ low, high }) =>
  low === null ? "" : `${(Math.floor(low * 1000) / 10).toFixed(1)} to ${(Math.ceil(high * 1000) / 10).toFixed(1)}%`;

// `make("p.note", "text", child)`. Children that are false or null are left out.
function make(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  node.append(...children.flat().filter(Boolean));
  return node;
}

function styled(selector, style) {
  const node = make(selector);
  Object.assign(node.style, style);
  return node;
}

const titled = (node, title) => Object.assign(node, { title });
const link = (text, onclick) => Object.assign(make("button.link", text), { type: "button", onclick });

function showFailures(move, reason) {
  byId("move").value = move;
  byId("reason").value = reason;
  byId("search").value = "";
  filter();
  byId("failed").scrollIntoView();
}

// A card of rows, of which only the first few are built until the reader asks for all.
function chart(title, items, row, { limit = ROWS, foot = null } = {}) {
  const rows = make("div", items.slice(0, limit).map(row));
  const all = link(`Show all ${number(items.length)}`, () => {
    for (const item of items.slice(limit)) rows.append(row(item));
    all.remove();
  });
  return make("div.card", make("h3", title), rows, foot, items.length > limit && all);
}

const whole = data.figures[0].rate.value;
const weak = new Set(data.weaknesses.map(({ slice }) => `${slice.facet} ${slice.name}`));
const axis = () => make("div.row", make("div.axis", ["0", "50", "100%"].map((tick) => make("span", tick))));

function rateRow({ facet, name, rate }, label, aside) {
  const at = (share) => `${share * 100}%`;
  const track = make(
    "div.track",
    styled("i.whole", { left: at(whole) }),
    styled("i.interval", { left: at(rate.low), width: at(rate.high - rate.low) }),
    styled("i.point", { left: at(rate.value) }),
  );
  const head = facet === "move" && rate.value < 1 ? link(label, () => showFailures(name, "")) : make("span", label);
  const row = make("div.row", head, track, make("span.number.share", percent(rate.value)), aside);
  row.classList.toggle("weak", weak.has(`${facet} ${name}`));
  return titled(row, `${label}: ${percent(rate.value)} (${range(rate)}) of ${counted(rate.count, data.unit)}`);
}

function countRow(head, count, most, aside) {
  const bar = styled("div.bar", { width: `${(count / most) * 100}%` });
  return titled(make("div.row.counted", head, bar, make("span.number", number(count)), aside), (aside ?? head).textContent);
}

function drawHead() {
  document.title = `turnsmith: ${data.replies}`;
  byId("run").append(data.replies, make("span", " on "), data.dataset);
  byId("version").append(`Made by turnsmith ${data.version}.`);
  for (const node of document.querySelectorAll(".unit")) node.append(data.unit);
  byId("method").append(
    ofEpisodes
      ? "An episode is judged by the state in which it leaves the world, and by what the agent tells the user."
      : "A turn is judged by what its calls do, and by what it tells the user.",
  );
  const units = counted(ofEpisodes ? data.dialogues * data.trials : data.turns, data.unit);
  const sizes = [counted(data.dialogues, "dialogue"), units, counted(data.trials, "trial")];
  byId("counts").append(sizes.join(" · "));
  for (const [name, count] of data.doubtful) {
    byId("counts").append(" · ", make(count > 0 ? "span.warn" : "span", `${number(count)} ${name}`));
  }
  for (const { name, meaning, rate } of data.figures) {
    const lines = [make("p.value", percent(rate.value)), make("p.range", range(rate)), make("p.meaning", meaning)];
    byId("figures").append(titled(make("div.card.figure", make("h3", name), lines), `Of ${number(rate.count)}`));
  }
}

function drawFirst() {
  const reasonRow = ({ name, count, advice }) =>
    countRow(link(name, () => showFailures("", name)), count, data.reasons[0].count, make("span.aside", advice));
  const weakRow = ({ slice, reason }) => rateRow(slice, `${slice.facet} ${slice.name}`, make("span.aside", reason));
  const cards = byId("first").lastElementChild;
  cards.append(chart(`Why ${data.unit}s fail`, data.reasons, reasonRow, { limit: ROWS + 1 }));
  if (data.weaknesses.length > 0) {
    cards.append(chart("Where it is weakest, and the commonest reason", data.weaknesses, weakRow, { foot: axis() }));
  }
}

function drawBreakdowns() {
  for (const facet of data.facets) {
    const slices = data.slices.filter((slice) => slice.facet === facet && slice.rate.count > 0);
    // By the interval's upper end, so that a slice of two unlucky turns does not lead the list.
    if (facet !== "turn") slices.sort((a, b) => a.rate.high - b.rate.high);
    const row = (slice) => rateRow(slice, slice.name, make("span.aside.number", number(slice.rate.count)));
    if (slices.length > 0) byId("breakdowns").append(chart(`By ${facet}`, slices, row, { foot: axis() }));
  }
  const blamed = [["Wrong parameters", "parameter"], ["Confused tools", "expected"], ["Broken rules", "rule"]];
  for (const [title, field] of blamed) {
    const culprits = data.culprits.filter((culprit) => field in culprit);
    const row = ({ parameter, rule, expected, got, count }) =>
      countRow(make("span", parameter ?? rule ?? `${got} for ${expected}`), count, culprits[0].count);
    if (culprits.length > 0) byId("breakdowns").append(chart(title, culprits, row));
  }
}

// A benchmark's own figures: an object of figures, or an object of such objects, which become the columns.
function drawExtra() {
  const isObject = (value) => value !== null && typeof value === "object";
  const cell = (key, value) =>
    typeof value === "number" && !key.endsWith("count") ? value.toFixed(4) : (JSON.stringify(value) ?? "");
  for (const [name, figures] of Object.entries(data.extra)) {
    const [benchmark, ofBaseline] = name.split("_");
    const nested = isObject(figures) && Object.values(figures).every(isObject);
    const columns = nested ? Object.entries(figures) : [["", isObject(figures) ? figures : { [name]: figures }]];
    const keys = [...new Set(columns.flatMap(([, column]) => Object.keys(column)))];
    const head = make("thead", make("tr", make("th"), columns.map(([title]) => make("th", title))));
    const rows = keys.map((key) => make("tr", make("th", key), columns.map(([, column]) => make("td.number", cell(key, column[key])))));
    const card = make("details.card", make("summary", `${benchmark.toUpperCase()}'s own figures${ofBaseline ? " for a constant reply" : ""}`), make("table", head, make("tbody", rows)));
    if (keys.length > 0) byId("extra").append(card);
  }
}

const message = ([speaker, text]) => make(`div.message.${speaker}`, make("h4", speaker), make("p", text));
const folded = (title, children) => make("details", make("summary", title), children);
const side = (name, parts, title = name) =>
  make(`div.${name}`, make("h4", title), make("pre", parts.map(({ text, marked }) => (marked ? make("mark", text) : text))));
const heading = ({ reason, moves }, where) =>
  make("header", make("span.tag.reason", reason), moves.map((move) => make("span.tag", move)), make("span.where", where));

// Its `gold` and `reply` are the rows that each leaves different from the start, unless the two worlds are alike.
function episodeCard(failure) {
  const [gold, own] = difference(failure.gold, failure.reply);
  const line = ([speaker, text]) => {
    if (speaker === "system") return folded("A visit starts, with this system prompt", message([speaker, text]));
    return speaker === "tool" && text.length > 200 ? folded("The call's result", message([speaker, text])) : message([speaker, text]);
  };
  const states =
    failure.gold || failure.reply
      ? make("div.pair", side("gold", gold, "The changes that the goal requires"), side("reply", own, "The agent's changes"))
      : make("p.note", "Every stored row ends as it does in the gold.");
  return make(
    "article.card.failure",
    heading(failure, `${failure.id}${data.trials > 1 ? `, trial ${failure.trial}` : ""}`),
    make("p.explanation", failure.explanation),
    failure.conversation.length > 0 && [make("div", message(["goal", failure.setting]), failure.conversation.map(line)), states],
  );
}

function failureCard(failure) {
  const cached = ({ key, summary, rows, stale }) =>
    make("p.cached", `${key}: ${summary} (${counted(rows, "row")}${stale ? ", stale" : ""})`);

  const { conversation, cache, code, reply } = failure;
  const earlier = conversation.slice(0, -1);
  const [gold, given] = difference(failure.gold, code ?? reply);
  const where = `${failure.id}, turn ${failure.turn}${data.trials > 1 ? `, trial ${failure.trial}` : ""}`;
  return make(
    "article.card.failure",
    heading(failure, where),
    make("p.explanation", failure.explanation),
    make(
      "div",
      earlier.length > 0 && folded(counted(earlier.length, "earlier message"), earlier.map(message)),
      cache.length > 0 && folded(`${counted(cache.length, "result")} in the cache`, cache.map(cached)),
      failure.setting && message(["setting", failure.setting]),
      conversation.slice(-1).map(message),
    ),
    make("div.pair", side("gold", gold), side("reply", given)),
    code !== undefined && folded("The whole reply", make("pre", reply)),
  );
}

let matching = [];

function showMore() {
  const shown = byId("failures").childElementCount;
  byId("failures").append(...matching.slice(shown, shown + PAGE).map(ofEpisodes ? episodeCard : failureCard));
  byId("more").hidden = shown + PAGE >= matching.length;
}

function filter() {
  const [move, reason, search] = [byId("move").value, byId("reason").value, byId("search").value.trim().toLowerCase()];
  const fits = (itsReason, moves) => (!reason || itsReason === reason) && (!move || moves.includes(move));
  const mentions = ({ id, explanation, reply, gold, conversation }) =>
    [id, explanation, reply, gold, ...conversation.slice(ofEpisodes ? 0 : -1).map(([, text]) => text)].some((text) => text.toLowerCase().includes(search));
  const kept = data.failures.filter((failure) => fits(failure.reason, failure.moves));
  const total = data.kinds.reduce((sum, [itsReason, moves, count]) => sum + (fits(itsReason, moves) ? count : 0), 0);
  matching = search ? kept.filter(mentions) : kept;
  const all = total === 0 ? `No failed ${data.unit}s` : counted(total, `failed ${data.unit}`);
  const held = kept.length < total ? `${number(kept.length)} of ${number(total)} are in this file; --details lists them all` : all;
  byId("matches").textContent = search ? `${number(matching.length)} found. ${held}` : held;
  byId("failures").replaceChildren();
  showMore();
}

function drawFailures() {
  const moves = [...new Set(data.kinds.flatMap(([, itsMoves]) => itsMoves))].sort();
  byId("move").append(...moves.map((move) => new Option(move, move)));
  byId("move").hidden = moves.length === 0;
  byId("reason").append(...data.reasons.map(({ name }) => new Option(name, name)));
  for (const id of ["move", "reason", "search"]) byId(id).addEventListener("input", filter);
  byId("more").addEventListener("click", showMore);
  filter();
}

drawHead();
drawFirst();
drawBreakdowns();
drawExtra();
drawFailures();
byId("first").hidden = byId("failed").hidden = data.reasons.length === 0;
