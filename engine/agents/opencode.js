// Agent Reaper's plugin for opencode. `reap connect` wrote it, and `reap connect --remove opencode` removes it.
import { spawn } from "node:child_process"
import { resolve } from "node:path"

const PATH = "{{path}}".replace(/\$(HOME|PATH)/g, (_, name) => process.env[name] ?? "")

// call gives reap one event, and returns what it prints. Whatever goes wrong, that is nothing.
function call(event) {
  return new Promise((done) => {
    try {
      const options = { env: { ...process.env, PATH }, stdio: ["pipe", "pipe", "ignore"], timeout: {{timeout}}, killSignal: "SIGKILL" }
      const reap = spawn("reap", ["hook", "opencode"], options)
      let printed = ""
      reap.stdout.on("data", (data) => (printed += data))
      reap.on("close", (status) => done(status === 0 ? printed : ""))
      reap.on("exit", (status) => status === 0 || done(""))
      reap.on("error", () => done(""))
      reap.stdin.on("error", () => {})
      reap.stdin.end(JSON.stringify(event))
    } catch {
      done("")
    }
  })
}

export const AgentReaper = async ({ directory }) => {
  const busy = new Set()
  const questions = new Map() // the session of each that is still open
  const briefings = new Map()

  // States go to reap in order, and opencode never waits for them.
  let told = Promise.resolve()
  const tell = (name, session, more) => {
    told = told.then(() => call({ hook_event_name: name, session_id: session, cwd: directory, ...more }))
  }
  tell("loaded")

  return {
    event: async ({ event: { type, properties } }) => {
      const session = properties?.sessionID
      if (type === "session.status" && properties.status?.type !== "idle" && !busy.has(session)) {
        busy.add(session)
        tell("session.busy", session)
      } else if (type === "session.idle" && busy.delete(session)) {
        questions.forEach((asker, id) => asker === session && questions.delete(id))
        tell("session.idle", session)
      } else if (/^(permission|question)\.asked$/.test(type)) {
        questions.set(properties.id, session)
        tell("asked", session)
      } else if (/^(permission|question)\.(replied|rejected)$/.test(type)) {
        questions.delete(properties.requestID)
        if (![...questions.values()].includes(session)) tell("answered", session)
      }
    },
    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      // reap would let any other command through.
      if (tool !== "bash" || !/kill|fuser/.test(String(args?.command).replace(/["'\\]/g, ""))) return
      const cwd = resolve(directory, String(args.workdir ?? ""))
      const tool_input = { command: args.command }
      const refusal = await call({ hook_event_name: "tool.execute.before", session_id: sessionID, cwd, tool_name: tool, tool_input })
      if (refusal.startsWith("refuse\n")) throw new Error(refusal.slice("refuse\n".length))
    },
    "tool.execute.after": async ({ tool, sessionID }) => {
      if (tool === "bash" && questions.size === 0) tell("tool.execute.after", sessionID, { tool_name: tool })
    },
    // The system prompt is made anew for each request. The same text each time keeps the model's cache valid.
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      if (!sessionID) return
      if (!briefings.has(sessionID)) briefings.set(sessionID, call({ hook_event_name: "session.created", session_id: sessionID, cwd: directory }))
      const briefing = await briefings.get(sessionID)
      if (briefing.startsWith("brief\n")) system.push(briefing.slice("brief\n".length))
    },
  }
}
