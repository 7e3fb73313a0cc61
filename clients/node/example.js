// node example.js ipc://$XDG_RUNTIME_DIR/inkbus/pens.sock

import { Client } from "./inkbus.js";

const client = new Client(process.argv[2]);
const canvas = await client.open("node-example", { top: 3 });
await canvas.addStroke([[20, 90], [20, 180], [180, 180], [180, 90], [20, 90], [100, 20], [180, 90]]);
const { labels } = await canvas.addStroke([[80, 180], [80, 125], [120, 125], [120, 180]]);
console.log(labels.map(({ label, probability }) => `${label} ${Math.round(100 * probability)}%`).join(", "));
await canvas.close();
client.close();
