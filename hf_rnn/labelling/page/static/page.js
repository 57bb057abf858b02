// The text in hand, the keys, and the talk with the server.

import {byId, drawDisputes, drawPanels, element, percent} from "./panels.js";

const GONE = "The server does not answer, so nothing new is being saved. Your earlier answers are "
  + "on disk. Run the same command again, and this page carries on.";
const NUMBERED = 9;

const answered = [];  // What this tab can undo.
let state, card, chosen, search = "", isBusy = false, heartbeatFault = null, taughtWord;

function alertWith(message) {
  byId("alert").textContent = message ?? "";
  byId("alert").hidden = !message;
}

async function ask(action, body = {}) {
  const response = await fetch(action, {method: "POST", body: JSON.stringify(body)})
    .catch(() => { throw new Error(GONE); });
  const found = await response.json().catch(() => ({error: "The server could not do that."}));
  if (found.error) throw new Error(found.error);
  return found.result;
}

async function refresh() {
  let fault;
  try {
    state = await ask("state");
    drawPanels(state, word => act(() => teach({word, is_kept: false})));
    fault = state.fault;
  } catch (error) {
    fault = error.message;
  }
  if (fault || heartbeatFault || byId("alert").textContent === GONE) alertWith(fault);
  heartbeatFault = fault;
}

// One thing at a time: a second key press must not answer a text that has not been seen yet.
async function act(work) {
  if (isBusy) return;
  isBusy = document.body.ariaBusy = true;
  try {
    await work();
    alertWith(null);
  } catch (error) {
    alertWith(error.message);
  }
  isBusy = document.body.ariaBusy = false;
  refresh();
}

function show(next) {
  card = next;
  chosen = new Set(card?.guess);
  byId("find").value = "";
  byId("work").dataset.id = card?.id ?? "";
  byId("why").textContent = !card ? (search ? `No other text has “${search}”.` : "Every text is done.")
    : !card.guess ? "A random text, shown without a guess, to measure the accuracy."
    : search ? `A text with “${search}”. Empty the search to go back.`
    : state.hunted ? `A text that may be ${state.hunted}.`
    : "A text that the model can learn from. Blue words speak for its guess, and orange against.";
  byId("text").replaceChildren(...(card?.pieces ?? []).map(piece));
  byId("text").querySelector("[role=button]")?.setAttribute("tabindex", 0);
  byId("text").scrollTop = 0;
  byId("evidence").textContent = card?.evidence ?? "";
  byId("skip").disabled = !card;
  byId("undo").disabled = !answered.length;
  drawChoices();
  byId("work").focus({preventScroll: true});
}

function piece({text, strength, isWord, isEvidence}) {
  const made = element("span", {className: isEvidence ? "evidence" : ""}, text);
  const colour = strength > 0 ? "37 112 214" : "224 110 20";
  if (strength) made.style.background = `rgb(${colour} / ${0.45 * Math.abs(strength)})`;
  return isWord ? Object.assign(made, {role: "button", tabIndex: -1}) : made;
}

// A few labels keep their keys. Of many, the likeliest come first, unless there is no guess.
function listedLabels() {
  const plain = text => text.toLowerCase().replaceAll("_", " ");
  const typed = plain(byId("find").value).trim(), scores = card?.scores ?? {};
  const found = state.labels.filter(([name]) => typed.split(" ").every(w => plain(name).includes(w)));
  const rank = ([name]) => (plain(name) === typed) * 4 + (scores[name] || 0);
  return typed || found.length > NUMBERED ? found.sort((a, b) => rank(b) - rank(a)) : found;
}

function drawChoices() {
  const isTyping = byId("find").value !== "";
  byId("choices").replaceChildren(...(card ? listedLabels() : []).map(([name, about], place) => {
    const key = place < NUMBERED && !isTyping ? [element("kbd", {}, place + 1)] : [];
    const score = card.scores?.[name] >= 0.01 ? [element("small", {}, percent(card.scores[name]))] : [];
    const look = {value: name, title: about, className: isTyping && !place ? "first" : ""};
    const made = element("button", {...look, onclick: () => choose(name)}, ...key, name, ...score);
    if (state.multiLabel) made.ariaPressed = chosen.has(name);
    return made;
  }));
  byId("choices").scrollTop = 0;
  byId("accept").disabled = !card || !(chosen.size || state.multiLabel);
  byId("accept").firstChild.textContent = [...chosen].join(", ")
    || (state.multiLabel ? "No label applies" : "Choose a label");
}

function choose(name) {
  if (!state.multiLabel) return answer([name]);
  if (!chosen.delete(name)) chosen.add(name);
  byId("find").value = "";
  drawChoices();
  byId("work").focus({preventScroll: true});
}

const moveOn = async () => show(await ask("next_text", {search}));

async function record(id, labels) {
  answered.push({id, number: await ask("answer", {id, labels})});
  byId("undo").disabled = false;
}

function answer(labels) {
  if (card) act(() => record(card.id, labels).then(moveOn));
}

// After a change to the model, the same text is shown with its new guess.
async function showAgain() {
  await refresh();
  await (card ? ask("text", {id: card.id}).then(show) : moveOn());
}

const teach = hint => ask("hint", hint).then(showAgain);

function offerHint(word) {
  taughtWord = word;
  byId("word").textContent = `What does “${word}” mean?`;
  if (card.guess.length) byId("meaning").value = card.guess[0];
  byId("teaching").returnValue = "";
  byId("teaching").showModal();
}

function fillEditor() {
  const [name, about] = state.labels.find(([own]) => own === byId("edited").value) ?? ["", ""];
  byId("name").value = name;
  byId("description").value = about;
  nameEdit();
}

function nameEdit() {
  const old = byId("edited").value, name = byId("name").value.trim().toLowerCase();
  const twin = state.labels.find(([own]) => own !== old && own.toLowerCase() === name);
  byId("apply").textContent = !old ? "Add" : twin ? `Merge into ${twin[0]}, for good` : "Change";
}

function onWordKey(event) {
  const words = [...byId("text").querySelectorAll("[role=button]")];
  const step = {ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1}[event.key];
  if (step) words[words.indexOf(event.target) + step]?.focus();
  else if (event.key === "Enter" || event.key === " ") offerHint(event.target.textContent);
  else return false;
  return true;
}

// It returns whether the key was used.
function onKey(event) {
  const {key, target} = event, find = byId("find"), choices = byId("choices").children;
  if (key === "Escape") {
    find.value = "";
    drawChoices();
    byId("work").focus();
    return true;
  }
  if (target.matches("#text [role=button]") && onWordKey(event)) return true;
  if (target === find && find.value) {
    if (key === "Enter") choices[0]?.click();
    if (key === "ArrowDown") choices[1]?.focus();
    return key === "Enter" || key === "ArrowDown";
  }
  if (target.matches("aside :is(input, select)")) return false;
  if (target.matches("button, summary") && (key === "Enter" || key === " ")) return false;
  const button = {Enter: byId("accept"), ArrowRight: byId("skip"), ArrowLeft: byId("undo")}[key]
    ?? (/^[1-9]$/.test(key) && target !== find && !find.value && choices[key - 1]);
  if (button && !event.repeat) button.click();
  if (!button && key.length === 1 && key !== " ") find.focus();
  return Boolean(button) || (key === "/" && target !== find);
}

document.onkeydown = event => {
  const isOurs = !(event.ctrlKey || event.metaKey || event.altKey || event.isComposing);
  if (state && isOurs && !byId("teaching").open && onKey(event)) event.preventDefault();
};
byId("find").oninput = drawChoices;
byId("accept").onclick = () => answer([...chosen]);
byId("skip").onclick = () => answer(null);
byId("undo").onclick = () => act(async () => show(await ask("undo", answered.pop())));
byId("text").onclick = ({target}) => { if (target.role) offerHint(target.textContent); };
byId("teaching").onclose = ({target: {returnValue}}) => {
  const label = returnValue === "label" ? byId("meaning").value : null;
  if (returnValue) act(() => teach({word: taughtWord, label}));
};
byId("searching").onsubmit = event => {
  event.preventDefault();
  search = byId("search").value.trim();
  act(moveOn);
};
byId("search").oninput = ({target}) => { if (!target.value) search = ""; };
byId("hunt").onchange = ({target}) => act(async () => {
  search = byId("search").value = "";
  await ask("hunt", {label: target.value || null});
  await refresh();
  await moveOn();
  target.focus();
});
byId("edited").onchange = byId("labels-panel").ontoggle = fillEditor;
byId("name").oninput = nameEdit;
byId("editing").onsubmit = event => {
  event.preventDefault();
  const [old, name, description] = ["edited", "name", "description"].map(id => byId(id).value);
  act(() => ask("edit_label", {old: old || null, name, description}).then(showAgain).then(fillEditor));
};
byId("disputes-panel").ontoggle = ({target}) => {
  if (!target.open) return;
  byId("disputes").replaceChildren(element("li", {}, "Judging each answer by the others…"));
  const settle = (id, labels, done) => act(() => record(id, labels).then(done));
  ask("disputed").then(rows => drawDisputes(rows, settle), error => alertWith(error.message));
};
byId("save").onclick = async () => {
  byId("save").disabled = byId("command").hidden = true;
  byId("saved").textContent = "Training. You can go on labelling meanwhile.";
  try {
    const {summary, command} = await ask("save");
    byId("saved").textContent = `${summary} This command trains it again:`;
    Object.assign(byId("command"), {textContent: command, hidden: false});
  } catch (error) {
    byId("saved").textContent = error.message;
  }
  byId("save").disabled = false;
};

await refresh();
await act(moveOn);
setInterval(() => refresh().then(() => card === undefined && state && act(moveOn)), 1500);
