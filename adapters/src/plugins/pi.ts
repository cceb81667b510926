// The extension for pi.

type Context = {
  cwd: string;
  sessionManager: { getSessionId(): string; getBranch(): { type: string; message?: { role: string } }[] };
  ui: { notify(message: string, level: "warning"): void };
};
type Call = { toolName: string; input: unknown };
type Events = {
  input: { text: string; source: string };
  before_agent_start: object;
  tool_call: Call;
  tool_result: Call & { content: TextPart[]; structuredContent?: unknown };
  agent_before_settle: { entries: object[] };
  session_compact: object;
  session_shutdown: { reason: string };
};
type Pi = {
  on<Name extends keyof Events>(name: Name, run: (event: Events[Name], context: Context) => Promise<unknown>): void;
  sendMessage(message: object): void;
};

/** A message that the model reads and the user does not see. */
const hidden = (content: string) => ({ customType: "adlc", content, display: false });

export default function (pi: Pi): void {
  let adlc: ReturnType<typeof connect> | undefined;
  let hasStarted = false;
  /** What the start and the prompt have added, until the run that takes it begins. */
  const added: string[] = [];

  function session({ cwd, ui, sessionManager }: Context) {
    adlc ??= connect(import.meta.dirname, cwd, (notice) => ui.notify(notice, "warning"));
    return { ...adlc, id: sessionManager.getSessionId() };
  }

  pi.on("input", async ({ text, source }, context) => {
    const { ask, id } = session(context);
    // A resumed session has its start context in its history already.
    if (!hasStarted && !context.sessionManager.getBranch().some((entry) => entry.message?.role === "user")) {
      const start = await ask("session_start", id);
      if (start.context) added.push(start.context);
    }
    hasStarted = true;
    if (source === "extension") return;
    const reply = await ask("user_prompt_submit", id, { prompt: text });
    if (reply.context) added.push(reply.context);
    if (reply.deny === undefined) return;
    context.ui.notify(reply.deny, "warning");
    log(reply.deny);
    return { action: "handled" };
  });

  pi.on("before_agent_start", async () => {
    if (added.length > 0) return { message: hidden(added.splice(0).join("\n\n")) };
  });

  // A throw blocks the call too.
  pi.on("tool_call", async ({ toolName, input }, context) => {
    const { before, id } = session(context);
    const deny = await before(id, toolName, input);
    if (deny !== undefined) return { block: true, reason: deny };
  });

  pi.on("tool_result", async ({ toolName, input, content, structuredContent }, context) => {
    const { ask, id } = session(context);
    const reply = await ask("post_tool_use", id, { tool_name: toolName, tool_input: input, tool_response: content });
    if (reply.context) return { content: [...content, { type: "text", text: reply.context }], structuredContent };
  });

  pi.on("agent_before_settle", async ({ entries }, context) => {
    const { stop, id } = session(context);
    const reason = await stop(id);
    if (reason === undefined) return;
    return { entries: [...entries, { type: "custom_message", ...hidden(reason) }], continue: true };
  });

  pi.on("session_compact", async (_, context) => {
    const { interlude, id } = session(context);
    const reply = await interlude("compaction", id);
    if (reply.context) pi.sendMessage(hidden(reply.context));
  });

  pi.on("session_shutdown", async ({ reason }, context) => {
    const { ask, id } = session(context);
    if (reason !== "reload") await ask("session_end", id);
  });
}
