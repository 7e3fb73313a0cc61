// The dialog that teaches the drawing under a name, and forgets what was taught.

import { byId, html, setText } from "../shared/dom.js";
import { notify } from "../shared/status.js";
import { say } from "../shared/translation.js";

export function offerTeaching(link, drawing, canvas) {
  const [dialog, input] = [byId("lesson"), byId("name")];

  const attempt = async (action) => {
    setText(byId("fault"), "");
    try {
      await action();
    } catch (error) {
      setText(byId("fault"), say(error.message));
    }
  };

  const row = ({ label, examples }) => {
    const forget = html(
      "button",
      { type: "button", "aria-label": `${say("Forget")} ${label}` },
      say("Forget"),
    );
    forget.onclick = () => {
      if (!confirm(`${say("Forget all examples of this?")}\n${label}`)) return;
      attempt(async () => {
        await link.ask({ type: "forget", label });
        canvas.refresh();
        await list();
      });
    };
    return html("li", {}, html("bdi", {}, label), html("span", {}, `× ${examples}`), forget);
  };

  const list = async () => {
    const { labels, taught = [] } = await link.ask({ type: "describe" });
    const known = new Set([...taught.map(({ label }) => label), ...labels]);
    byId("labels").replaceChildren(...[...known].map((value) => html("option", { value }, say(value))));
    byId("taught").replaceChildren(...taught.map(row));
  };

  byId("teach").onclick = () => {
    dialog.showModal();
    input.select();
    attempt(list);
  };

  byId("naming").onsubmit = (event) => {
    event.preventDefault();
    const label = input.value.trim();
    attempt(async () => {
      if (drawing.empty) throw new Error("Draw the symbol first.");
      await link.ask({ type: "teach", label, strokes: drawing.lines });
      dialog.close();
      notify(`${say("Learned:")} ${label}`);
      canvas.refresh();
    });
  };
}
