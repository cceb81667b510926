// OpenCode 1 (from 1.18) and Kilo call `server`, and OpenCode 2 calls `setup`.

const EDITORS = ["edit", "write", "apply_patch", "patch"];
const READERS = ["read", "grep", "glob"];

/** A throw in a prompt's hook would show a server error and hide the reason, so this takes the prompt's place. */
const withheld = (reason: string): string =>
  `A hook blocked the user's prompt. Do nothing but tell them why: ${reason}`;

/** A model that the user has named as PROVIDER/MODEL. */
function namedModel(name: string | null): Model | undefined {
  const [providerID, ...rest] = name?.split("/") ?? [];
  return providerID ? { providerID, modelID: rest.join("/") } : undefined;
}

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
type ToolContext = { sessionID: string; abort: AbortSignal };

/** opencode rejects a part with an id of another form, and sorts parts by id. */
function addPart(output: Message, sessionID: string, text: string): void {
  const id = `${output.parts.at(-1)?.id ?? `prt_${output.message.id}`}a`;
  output.parts.push({ id, sessionID, messageID: output.message.id, type: "text", text, synthetic: true });
}

async function server({ directory, client }: Host) {
  const { reviewers, continued, before, ask, interlude, stop } = connect(import.meta.dirname, directory, toast);
  const seen = new Set<string>();
  const children = new Set<string>();
  const models = new Map<string, Model | undefined>();
  const stopping: Promise<void>[] = [];

  function toast(message: string): void {
    client.tui.showToast({ body: { message, variant: "warning" } }).catch(log);
  }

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
      output.parts.splice(1);
      Object.assign(output.parts[0] ?? {}, { type: "text", text: withheld(reply.deny) });
    }
    for (const { context } of [start, reply]) if (context) addPart(output, session, context);
    if (reply.deny !== undefined) toast(reply.deny);
  }

  async function onIdle(id: string): Promise<void> {
    const text = await stop(id);
    if (text === undefined) return;
    await client.session.promptAsync({ path: { id }, body: { parts: [{ type: "text", text, synthetic: true }] } });
  }

  /** Asks in a child session that can at most read, and deletes it. */
  async function askChild(caller: ToolContext, { prompt, mayRead, model, timeoutMs }: Question): Promise<string> {
    const created = await client.session.create({ body: { parentID: caller.sessionID, title: "adlc reviewer" } });
    if (!created.data) throw new Error(JSON.stringify(created.error));
    const path = { id: created.data.id };
    reviewers.add(path.id);
    const signal = AbortSignal.any([caller.abort, AbortSignal.timeout(timeoutMs)]);
    const abort = () => void client.session.abort({ path }).catch(log);
    signal.addEventListener("abort", abort);
    try {
      const body = {
        model: namedModel(model) ?? models.get(caller.sessionID),
        // The wildcard must come first. Naming the writers instead would leave `task` and plugins' tools.
        tools: { "*": false, read: mayRead, grep: mayRead, glob: mayRead },
        parts: [{ type: "text", text: prompt }],
      };
      const { data, error } = await client.session.prompt({ path, body });
      if (!data || data.info.error) throw new Error(JSON.stringify(error ?? data?.info.error));
      return textOf(data.parts);
    } finally {
      signal.removeEventListener("abort", abort);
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
      if (!EDITORS.includes(toolID)) return;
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
      const deny = await before(sessionID, tool, args);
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

type Session = { sessionID: string };
type Hook<Events> = <Name extends keyof Events>(name: Name, run: (event: Events[Name]) => unknown) => Promise<unknown>;
type Call = Session & { tool: string; id: string; input: unknown };
type ModelRef = { providerID: string; id: string };
type Caller = Session & { signal: AbortSignal };
type Context = {
  location: { directory: string };
  tool?: {
    hook: Hook<{
      "execute.before": Call;
      "execute.after": Call & { result?: { content: string | TextPart[] }; error?: { message: string } };
    }>;
    transform(edit: (tools: { add(tool: object): void }) => void): Promise<unknown>;
  };
  session: {
    hook: Hook<{
      prompt: Session & { prompt: { text: string; files?: unknown[] } };
      context: Session & { model: ModelRef; tools: Record<string, { description: string }> };
      compaction: Session & { system: TextPart[] };
      "experimental.idle": Session;
    }>;
    get(request: Session): Promise<{ parentID?: string }>;
    context(request: Session): Promise<{ type: string; content?: TextPart[]; error?: unknown }[]>;
    create(request: object): Promise<{ id: string }>;
  } & Record<"prompt" | "synthetic" | "wait" | "interrupt" | "remove", (request: object) => Promise<unknown>>;
};

async function setup({ location: { directory }, tool, session }: Context) {
  // OpenCode 1 calls this too, with none of what it needs.
  if (!tool?.hook) return;
  // Plugins run in the server, which has no way to show the user anything.
  const { reviewers, before, ask, interlude, stop } = connect(import.meta.dirname, directory, () => undefined);
  const seen = new Set<string>();
  const models = new Map<string, ModelRef>();

  const isChild = async (sessionID: string): Promise<boolean> => Boolean((await session.get({ sessionID })).parentID);

  /** A resumed session has its start context in its history already. */
  async function starts(sessionID: string): Promise<boolean> {
    if (seen.has(sessionID)) return false;
    seen.add(sessionID);
    return !(await session.context({ sessionID })).some((message) => message.type === "user");
  }

  async function onPrompt(sessionID: string, prompt: { text: string; files?: unknown[] }): Promise<void> {
    if (await isChild(sessionID)) return;
    const start = (await starts(sessionID)) ? await ask("session_start", sessionID) : {};
    const reply = await ask("user_prompt_submit", sessionID, { prompt: prompt.text });
    if (reply.deny !== undefined) Object.assign(prompt, { text: withheld(reply.deny), files: [] });
    for (const { context } of [start, reply]) {
      if (context) await session.synthetic({ sessionID, text: context, resume: false });
    }
  }

  async function onIdle(sessionID: string): Promise<void> {
    if (await isChild(sessionID)) return;
    const text = await stop(sessionID);
    if (text !== undefined) await session.synthetic({ sessionID, text });
  }

  /** Asks in a child session that can at most read, and deletes it. */
  async function askChild(caller: Caller, { prompt, mayRead, model, timeoutMs }: Question): Promise<string> {
    const rule = (action: string, effect: string) => ({ action, resource: "*", effect });
    const named = namedModel(model);
    const { id: sessionID } = await session.create({
      parentID: caller.sessionID,
      title: "adlc reviewer",
      model: named ? { providerID: named.providerID, id: named.modelID } : models.get(caller.sessionID),
      permissions: [rule("*", "deny"), ...(mayRead ? READERS : []).map((action) => rule(action, "allow"))],
    });
    reviewers.add(sessionID);
    const signal = AbortSignal.any([caller.signal, AbortSignal.timeout(timeoutMs)]);
    const interrupt = () => void session.interrupt({ sessionID }).catch(log);
    signal.addEventListener("abort", interrupt);
    try {
      await session.prompt({ sessionID, text: prompt });
      await session.wait({ sessionID });
      const answer = (await session.context({ sessionID })).findLast((message) => message.type === "assistant");
      if (!answer || answer.error) throw new Error(JSON.stringify(answer?.error ?? "it gave no answer"));
      return textOf(answer.content ?? []);
    } finally {
      signal.removeEventListener("abort", interrupt);
      await session.remove({ sessionID }).catch(log);
    }
  }

  /** By the id of a running `execute`, what was said after its inner calls, whose results only its code sees. */
  const unsaid = new Map<string, string[]>();

  await tool.hook("execute.before", async ({ tool: name, sessionID, id, input }) => {
    const deny = await before(sessionID, name, input);
    if (deny !== undefined) throw new Error(deny);
    if (name === "execute") unsaid.set(id, []);
  });

  await tool.hook("execute.after", async (event) => {
    const { tool: name, sessionID, id, input, result, error } = event;
    const fields = { tool_name: name, tool_input: input, tool_response: result?.content ?? error?.message };
    const { context } = await ask("post_tool_use", sessionID, fields);
    const texts = unsaid.get(id) ?? [];
    if (context) texts.push(context);
    if (name === "execute") unsaid.delete(id);
    if (texts.length === 0 || unsaid.has(id)) return;
    const text = texts.join("\n\n");
    if (!result) return void (await session.synthetic({ sessionID, text, resume: false }).catch(log));
    const content = typeof result.content === "string" ? [{ type: "text", text: result.content }] : result.content;
    event.result = { ...result, content: [...content, { type: "text", text }] };
  });

  await session.hook("prompt", ({ sessionID, prompt }) => onPrompt(sessionID, prompt).catch(log));
  await session.hook("experimental.idle", ({ sessionID }) => onIdle(sessionID).catch(log));

  await session.hook("context", async ({ sessionID, model, tools }) => {
    models.set(sessionID, model);
    const { context } = await interlude("tool_description", sessionID);
    for (const name of EDITORS) {
      if (context && tools[name]) tools[name].description += `\n\n${context}`;
    }
  });

  await session.hook("compaction", async ({ sessionID, system }) => {
    const { context } = await interlude("compaction", sessionID);
    if (context) system.push({ type: "text", text: context });
  });

  await tool.transform((tools) => {
    for (const { name, description, schema } of SETTINGS.tools) {
      const execute = async (args: object, caller: Caller) => ({
        content: await runTool([name, JSON.stringify(args)], directory, caller.signal, (question) => askChild(caller, question)),
      });
      // Without the option, the tool would be offered only inside `execute`.
      tools.add({ name: `adlc_${name}`, description, input: schema, options: { codemode: false }, execute });
    }
  });

  return async (): Promise<void> => void (await Promise.all([...seen].map((id) => ask("session_end", id))));
}

// OpenCode 2 loads one plugin of each id, and a project inside another has a plugin of its own.
export default { id: `adlc-${SETTINGS.scope}-${import.meta.url.length}`, server, setup };
