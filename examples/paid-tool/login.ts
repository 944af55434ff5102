// Stands in for your company's login server. Usage: tsx login.ts PORT

import { provider } from "./provider.ts";

const port = Number(process.argv[2]);
provider(`http://127.0.0.1:${port}`, 3600).listen(port, "127.0.0.1");
