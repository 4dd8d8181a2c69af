// Sends each form[data-call] to the JSON API, and each form[data-soft] to this page's own address.

async function call(method, address, body, headers = {}) {
  const json = !(body instanceof FormData);
  const response = await fetch(address, {
    method,
    headers: json ? { ...headers, "Content-Type": "application/json" } : headers,
    body: json ? JSON.stringify(body) : body,
  });
  const answer = await response.json().catch(() => ({ error: `HTTP ${response.status}` }));
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

function multipart(fields) {
  const data = new FormData();
  for (const [name, value] of Object.entries(fields)) [value].flat().forEach((each) => data.append(name, each));
  return data;
}

// The fields that are filled in, and that suit the kind of session that is chosen.
async function fieldsOf(form) {
  const fields = JSON.parse(form.dataset.body ?? "{}");
  for (const field of form.elements) {
    const kinds = field.closest("[data-kinds]")?.dataset.kinds.split(" ");
    if (!field.name || !field.value.trim() || (field.type === "radio" && !field.checked)) continue;
    if (kinds && !kinds.includes(form.elements.kind.value)) continue;
    if ("upload" in field.dataset) {
      const uploads = [...field.files].map((file) => call("POST", "/api/documents", multipart({ file })));
      fields[field.name] = (await Promise.all(uploads)).map((entry) => entry.id);
    } else if (field.type === "file") fields[field.name] = field.files[0];
    else if (field.type === "number") fields[field.name] = field.valueAsNumber;
    else if ("list" in field.dataset) fields[field.name] = field.value.split(/[\s,，;；、]+/).filter(Boolean);
    else fields[field.name] = field.value;
  }
  return fields;
}

function confirmed(question) {
  const dialog = byId("confirm");
  dialog.querySelector("p").textContent = question;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((answer) => (dialog.onclose = () => answer(dialog.returnValue === "yes")));
}

// What the operator must agree to first, if anything.
async function questionFor(form, fields) {
  if (fields.kind !== "backtest") return form.dataset.confirm;
  const estimate = await call("POST", "/api/estimates", fields);
  estimate.cost = estimate.cost === null ? form.dataset.unknown : `$${estimate.cost.toFixed(2)}`;
  return estimate.calls && form.dataset.estimate.replace(/{(\w+)}/g, (_, name) => estimate[name].toLocaleString());
}

async function send(form) {
  const [method, address] = form.dataset.call.split(" ");
  const fields = await fieldsOf(form);
  const question = await questionFor(form, fields);
  if (question && !(await confirmed(question))) return;
  // Sent again after an answer that was lost, the same request has the same key and is not paid for twice.
  const request = JSON.stringify(fields) + fields.file?.name + fields.file?.lastModified;
  if (form.sent?.request !== request) form.sent = { request, key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
  const body = form.enctype === "multipart/form-data" ? multipart(fields) : fields;
  const answer = await call(method, address, body, { "Idempotency-Key": form.sent.key });
  form.sent = null;
  if (form.dataset.then === "board") return location.assign(`/sessions/${answer.id}`);
  form.reset();
  form.closest(".menu")?.removeAttribute("open");
  if (answer.status === "merged") toast(form.dataset.merged);
  if (answer.notes?.length) toast(answer.notes.map((note) => note[document.documentElement.lang.slice(0, 2)]).join(" "));
  await refresh();
}

function filter(form) {
  const address = new URL(location.href);
  address.searchParams.delete("p");
  for (const [name, value] of new FormData(form)) {
    value ? address.searchParams.set(name, value) : address.searchParams.delete(name);
  }
  go(address, true);
}

// Offers the stocks that match what has been typed.
async function suggest(field) {
  const typed = field.value.trim();
  if (!typed || typed.length > 12) return field.list.replaceChildren();
  // Without suggestions the field still works, and starting reports what is wrong.
  const found = await call("GET", `/api/stocks?q=${encodeURIComponent(typed)}`).catch(() => []);
  if (field.value.trim() !== typed) return;
  field.list.replaceChildren(...found.map(({ code, name }) => new Option(`${name} ${code}`, code)));
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.matches("[data-call], [data-soft]")) return;
  event.preventDefault();
  if (!form.dataset.call) return filter(form);
  if (form.busy) return;
  const report = form.querySelector(".error");
  report?.replaceChildren();
  form.ariaBusy = form.busy = true;
  await send(form).catch((error) => (report ? report.append(explain(error)) : toast(explain(error))));
  form.ariaBusy = form.busy = false;
});

let typing;
function onTyping({ target, isComposing }) {
  if (isComposing) return;
  clearTimeout(typing);
  if (target.form?.matches("[data-soft]")) typing = setTimeout(filter, 200, target.form);
  else if (target.list) typing = setTimeout(suggest, 120, target);
}
document.addEventListener("input", onTyping);
document.addEventListener("compositionend", onTyping);

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form?.requestSubmit();
});
