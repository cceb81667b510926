// Hands opencode's events to `adlc hook`, which makes every decision. Needs opencode 1.18 or later.
// It imports nothing: offline, a plugin that imports a package never loads.

type EventName = "session_start" | "user_prompt_submit" | "pre_tool_use" | "post_tool_use" | "session_end" | "stop";
type Settings = {
  scope: "project" | "user";
  calls: Partial<Record<EventName, string[]>>;
  installFolders: string[];
  missingNotice: string;
  hasLifecycle: boolean;
  tools: { name: string; description: string; schema: { properties: object } }[];
};
type Interlude = "command" | "compaction" | "continuation" | "tool_description";
type Reply = { context?: string; deny?: string; notice?: string };
type Permission = { type: string; sessionID: string; metadata?: object };
type Part = { id?: string; type: string; text?: string; sessionID?: string; messageID?: string; synthetic?: boolean };
type Message = { message: { id: string; model?: Model }; parts: Part[] };
type ToolCall = { tool: string; sessionID: string; args?: unknown };
type ToolResult = { output?: string; content?: Part[] };
type BusEvent = { type: string; properties: { sessionID?: string; info?: { id: string; parentID?: string } } };
type Request = { path?: { id: string }; query?: object; body?: object };
type Endpoint<Data = unknown> = (request: Request) => Promise<{ data?: Data; error?: unknown }>;
type Model = { providerID: string; modelID: string };
type Client = {
  session: Record<"promptAsync" | "abort" | "delete", Endpoint> & {
    messages: Endpoint<unknown[]>;
    create: Endpoint<{ id: string }>;
    prompt: Endpoint<{ info: { error?: unknown }; parts: Part[] }>;
  };
  tui: { showToast: Endpoint };
};
type Host = { directory: string; client: Client };
type Question = { id: number; prompt: string; mayRead: boolean; model: string | null; timeoutMs: number };
type ToolContext = { sessionID: string; abort: AbortSignal };

declare const SETTINGS: Settings;

const { spawn } = process.getBuiltinModule("node:child_process");
const { homedir } = process.getBuiltinModule("node:os");
const { delimiter, resolve } = process.getBuiltinModule("node:path");
const { createInterface } = process.getBuiltinModule("node:readline");

function environment(): NodeJS.ProcessEnv {
  const folders = SETTINGS.installFolders.map((folder) => folder.replace(/^~/, () => homedir()));
  return { ...process.env, PATH: [process.env.PATH, ...folders].join(delimiter) };
}

function log(error: unknown): void {
  console.error(`adlc: ${error instanceof Error ? error.message : String(error)}`);
}

/** Runs the dispatcher. A missing `adlc` is no error; a crashed one is. */
function dispatch(event: EventName, cwd: string, payload: object): Promise<Reply> {
  const args = SETTINGS.calls[event];
  if (!args) return Promise.resolve({});
  return new Promise<string>((done, fail) => {
    const child = spawn("adlc", args, { cwd, env: environment() });
    const stdout: Buffer[] = [];
    const stderr: Buffer[] = [];
    child.on("error", fail);
    child.stdout.on("data", (chunk: Buffer) => stdout.push(chunk));
    child.stderr.on("data", (chunk: Buffer) => stderr.push(chunk));
    // The dispatcher may exit without reading; its status says how that went.
    child.stdin.on("error", () => undefined).end(JSON.stringify(payload));
    child.on("close", (status) => {
      const warnings = Buffer.concat(stderr).toString().trim();
      if (status !== 0) return fail(new Error(`adlc ${args.join(" ")} failed: ${warnings}`));
      if (warnings) console.error(warnings);
      done(Buffer.concat(stdout).toString());
    });
  }).then(
    (reply): Reply => JSON.parse(reply || "{}"),
    (error: NodeJS.ErrnoException): Reply => {
      if (error.code !== "ENOENT") throw error;
      if (event !== "session_start") return {};
      log(SETTINGS.missingNotice);
      return { context: SETTINGS.missingNotice, notice: SETTINGS.missingNotice };
    },
  );
}

/** Runs one call of a tool. Output lines that start with the token are questions for a model. */
async function runTool(
  args: string[],
  cwd: string,
  signal: AbortSignal,
  answer: (question: Question) => Promise<string>,
): Promise<string> {
  const token = crypto.randomUUID();
  const child = spawn("adlc", ["tool", ...args], { cwd, env: { ...environment(), ADLC_BRIDGE: token }, signal });
  const output: string[] = [];
  const stderr: Buffer[] = [];
  const answering: Promise<unknown>[] = [];
  child.stdin.on("error", () => undefined);
  child.stderr.on("data", (chunk: Buffer) => stderr.push(chunk));
  createInterface({ input: child.stdout }).on("line", (line) => {
    if (!line.startsWith(token)) return void output.push(line);
    const question: Question = JSON.parse(line.slice(token.length));
    const reply = (fields: object) => child.stdin.write(`${JSON.stringify({ id: question.id, ...fields })}\n`);
    const failed = (error: unknown) => reply({ error: String(error) });
    answering.push(answer(question).then((text) => reply({ answer: text.toWellFormed() }), failed));
  });
  const status = await new Promise((done, fail) => child.on("close", done).on("error", fail));
  await Promise.all(answering);
  return [`exit code ${status}`, ...output, Buffer.concat(stderr).toString()].join("\n");
}

/** opencode rejects a part with an id of another form, and sorts parts by id. */
function addPart(output: Message, sessionID: string, text: string): void {
  const id = `${output.parts.at(-1)?.id ?? `prt_${output.message.id}`}a`;
  output.parts.push({ id, sessionID, messageID: output.message.id, type: "text", text, synthetic: true });
}

async function server({ directory, client }: Host) {
  const cwd = SETTINGS.scope === "project" ? resolve(import.meta.dirname, "../..") : directory;
  const seen = new Set<string>();
  const children = new Set<string>();
  const continued = new Set<string>();
  const reviewers = new Set<string>();
  const models = new Map<string, Model | undefined>();
  const stopping: Promise<void>[] = [];

  function toast(message: string): void {
    client.tui.showToast({ body: { message, variant: "warning" } }).catch(log);
  }

  async function call(event: EventName, session: string, fields: object = {}): Promise<Reply> {
    if (reviewers.has(session)) return {};
    const reply = await dispatch(event, cwd, { session_id: session, cwd: directory, ...fields });
    if (reply.notice) toast(reply.notice);
    return reply;
  }

  /** For hooks in which a throw would fail the user's prompt or lose a tool's result. */
  const ask = (event: EventName, session: string, fields?: object): Promise<Reply> =>
    call(event, session, fields).catch((error: unknown) => {
      log(error);
      return {};
    });

  /** A resumed session has its start context in its history already. */
  async function starts(id: string): Promise<boolean> {
    if (seen.has(id)) return false;
    seen.add(id);
    try {
      return !(await client.session.messages({ path: { id }, query: { limit: 1 } })).data?.length;
    } catch (error) {
      log(error);
      return true;
    }
  }

  async function onMessage(session: string, output: Message): Promise<void> {
    const typed = output.parts.filter((part) => part.type === "text" && !part.synthetic);
    const prompt = typed.map((part) => part.text).join("\n");
    const start = (await starts(session)) ? await ask("session_start", session) : {};
    const isOwnFollowUp = continued.has(session) && typed.length === 0;
    const reply = isOwnFollowUp ? {} : await ask("user_prompt_submit", session, { prompt });
    if (reply.deny !== undefined) {
      // A throw would show "Unexpected server error" and hide the reason, so the prompt is withheld.
      output.parts.splice(1);
      const text = `A hook blocked the user's prompt. Do nothing but tell them why: ${reply.deny}`;
      Object.assign(output.parts[0] ?? {}, { type: "text", text });
    }
    for (const { context } of [start, reply]) if (context) addPart(output, session, context);
    if (reply.deny !== undefined) toast(reply.deny);
  }

  async function onIdle(id: string): Promise<void> {
    const { deny } = await ask("stop", id, { stop_hook_active: continued.delete(id) });
    if (deny === undefined) return;
    continued.add(id);
    await client.session.promptAsync({ path: { id }, body: { parts: [{ type: "text", text: deny, synthetic: true }] } });
  }

  const interlude = (kind: Interlude, session: string, prompt?: string): Promise<Reply> =>
    ask("user_prompt_submit", session, { interlude: kind, prompt });

  /** Asks in a child session that can at most read, and deletes it. */
  async function askChild(caller: ToolContext, { prompt, mayRead, model, timeoutMs }: Question): Promise<string> {
    const created = await client.session.create({ body: { parentID: caller.sessionID, title: "adlc reviewer" } });
    if (!created.data) throw new Error(JSON.stringify(created.error));
    const path = { id: created.data.id };
    reviewers.add(path.id);
    const signal = AbortSignal.any([caller.abort, AbortSignal.timeout(timeoutMs)]);
    const stop = () => void client.session.abort({ path }).catch(log);
    signal.addEventListener("abort", stop);
    try {
      const [providerID, ...rest] = model?.split("/") ?? [];
      const body = {
        model: providerID ? { providerID, modelID: rest.join("/") } : models.get(caller.sessionID),
        // The wildcard must come first. Naming the writers instead would leave `task` and plugins' tools.
        tools: { "*": false, read: mayRead, grep: mayRead, glob: mayRead },
        parts: [{ type: "text", text: prompt }],
      };
      const { data, error } = await client.session.prompt({ path, body });
      if (!data || data.info.error) throw new Error(JSON.stringify(error ?? data?.info.error));
      return data.parts.map((part) => (part.type === "text" ? part.text : "")).join("");
    } finally {
      signal.removeEventListener("abort", stop);
      await client.session.delete({ path }).catch(log);
    }
  }

  const tools = SETTINGS.tools.map(({ name, description, schema }) => {
    const execute = (args: object, caller: ToolContext): Promise<string> =>
      runTool([name, JSON.stringify(args)], directory, caller.abort, (question) => askChild(caller, question));
    return [`adlc_${name}`, { description, args: schema.properties, execute }];
  });

  const lifecycle = {
    tool: Object.fromEntries(tools),

    async "command.execute.before"(input: { command: string; sessionID: string }, output: Message): Promise<void> {
      const { context } = await interlude("command", input.sessionID, `/${input.command}`);
      if (context) output.parts.push({ type: "text", text: context, synthetic: true });
    },

    async "experimental.session.compacting"(input: { sessionID: string }, output: { context: string[] }): Promise<void> {
      const { context } = await interlude("compaction", input.sessionID);
      if (context) output.context.push(context);
    },

    async "experimental.compaction.autocontinue"(input: { sessionID: string }, output: { enabled: boolean }): Promise<void> {
      if ((await interlude("continuation", input.sessionID)).deny !== undefined) output.enabled = false;
    },

    async "tool.definition"({ toolID }: { toolID: string }, output: { description: string }): Promise<void> {
      if (!["edit", "write", "apply_patch"].includes(toolID)) return;
      const { context } = await interlude("tool_description", "");
      if (context) output.description += `\n\n${context}`;
    },

    // opencode declares this hook, and so far never calls it.
    async "permission.ask"({ type, sessionID, metadata }: Permission, output: { status: string }): Promise<void> {
      const fields = { interlude: "permission", tool_name: type, tool_input: metadata };
      if ((await ask("pre_tool_use", sessionID, fields)).deny !== undefined) output.status = "deny";
    },
  };

  return {
    ...(SETTINGS.hasLifecycle ? lifecycle : {}),

    async event({ event: { type, properties } }: { event: BusEvent }): Promise<void> {
      if (type === "session.created" && properties.info?.parentID) children.add(properties.info.id);
      if (type === "session.idle" && properties.sessionID && !children.has(properties.sessionID)) {
        // opencode does not wait for this hook, but it waits for `dispose`.
        stopping.push(onIdle(properties.sessionID).catch(log));
      }
    },

    async "chat.message"({ sessionID }: { sessionID: string }, output: Message): Promise<void> {
      models.set(sessionID, output.message.model);
      if (!children.has(sessionID)) await onMessage(sessionID, output).catch(log);
    },

    async "tool.execute.before"({ tool, sessionID }: ToolCall, { args }: { args: unknown }): Promise<void> {
      const { deny } = await call("pre_tool_use", sessionID, { tool_name: tool, tool_input: args });
      if (deny !== undefined) throw new Error(deny);
    },

    async "tool.execute.after"({ tool, sessionID, args }: ToolCall, result: ToolResult): Promise<void> {
      const fields = { tool_name: tool, tool_input: args, tool_response: result.output ?? result.content };
      const { context } = await ask("post_tool_use", sessionID, fields);
      if (!context) return;
      if (result.content) result.content.push({ type: "text", text: context });
      else result.output = `${result.output ?? ""}\n\n${context}`;
    },

    async dispose(): Promise<void> {
      await Promise.all(stopping);
      await Promise.all([...seen].map((session) => ask("session_end", session)));
    },
  };
}

export default { id: `adlc-${SETTINGS.scope}`, server };
