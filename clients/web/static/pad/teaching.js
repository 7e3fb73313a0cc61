// The dialog that teaches the drawing under a name, and forgets what was taught.

import { byId, html, setText } from "../shared/dom.js";
import { picture } from "../shared/pictures.js";
import { notify, reason } from "../shared/status.js";
import { say } from "../shared/translation.js";

/** `chosen` gives the strokes to teach. */
export function offerTeaching(client, canvas, chosen) {
  const lines = () => chosen().map(({ points }) => points);
  const [dialog, input] = [byId("teaching"), byId("name")];

  const attempt = async (action) => {
    setText(byId("fault"), "");
    try {
      await action();
    } catch (error) {
      setText(byId("fault"), reason(error));
    }
  };

  const row = ({ label, examples }) => {
    const forget = html(
      "button",
      { type: "button", "aria-label": say("Forget {name}", { name: label }) },
      say("Forget"),
    );
    forget.onclick = () => {
      if (!confirm(say("Forget all examples of {name}?", { name: label }))) return;
      attempt(async () => {
        await client.request({ type: "forget", label });
        canvas.refresh();
        await list();
      });
    };
    return html("li", {}, html("bdi", {}, label), html("span", {}, `× ${examples}`), forget);
  };

  const list = async () => {
    const { labels, taught = [] } = await client.request({ type: "describe" });
    const known = new Set([...taught.map(({ label }) => label), ...labels]);
    byId("labels").replaceChildren(...[...known].map((value) => html("option", { value }, say(value))));
    byId("taught").replaceChildren(...taught.map(row));
  };

  byId("teach").onclick = () => {
    byId("example").replaceChildren(...(lines().length ? [picture({ strokes: lines() })] : []));
    dialog.showModal();
    input.select();
    attempt(list);
  };

  byId("naming").onsubmit = (event) => {
    event.preventDefault();
    const label = input.value.trim();
    attempt(async () => {
      if (!lines().length) throw new Error(say("Draw the symbol first."));
      await client.request({ type: "teach", label, strokes: lines() });
      dialog.close();
      notify(say("Learned: {name}", { name: label }));
      canvas.refresh();
    });
  };
}
