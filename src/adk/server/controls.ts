// Modes, options and commands: what the controls declare, laid under the choices stored in a session's state.
import * as acp from "@agentclientprotocol/sdk/unstable";
import type { Args as State } from "../genai.js";
import type { Command, Mode, Peer, ServeOptions, SessionControls } from "./options.js";

const MODE_OPTION = "mode";

export function invalid(message: string): acp.RequestError {
  return acp.RequestError.invalidParams(undefined, message);
}

export async function loadControls({ controls }: ServeOptions, peer: Peer): Promise<Controls> {
  return new Controls((typeof controls === "function" ? await controls(peer) : controls) ?? {}, peer.capabilities);
}

export class Controls {
  private readonly declared: acp.SessionConfigOption[];

  constructor(
    private readonly controls: SessionControls,
    private readonly capabilities: acp.ClientCapabilities,
  ) {
    const { modes = [], configOptions = [] } = controls;
    const options = modes.map(({ id, name, description }) => ({ value: id, name, description }));
    const currentValue = modes[0]?.id;
    // A client that knows config options ignores `modes`, so the mode is offered both ways.
    this.declared =
      currentValue === undefined
        ? configOptions
        : [
            { id: MODE_OPTION, name: "Mode", category: "mode", type: "select", currentValue, options },
            ...configOptions,
          ];
  }

  get commands(): acp.AvailableCommand[] {
    return (this.controls.commands ?? []).map(({ name, description, input }) => ({ name, description, input }));
  }

  command(text: string): { command: Command; input: string } | undefined {
    const name = /^\/(\S+)/.exec(text)?.[1];
    const command = this.controls.commands?.find((candidate) => candidate.name === name);
    return command && { command, input: text.slice(command.name.length + 1).trim() };
  }

  mode(state: State): Mode | undefined {
    const { modes } = this.controls;
    return modes?.find(({ id }) => id === state["acp:mode"]) ?? modes?.[0];
  }

  /** A stored choice that is no longer on offer gives way to the default. */
  options(state: State): acp.SessionConfigOption[] {
    return this.declared.map((option) => {
      const chosen = state[this.keyOf(option.id)];
      return accepts(option, chosen) ? ({ ...option, currentValue: chosen } as acp.SessionConfigOption) : option;
    });
  }

  describe(state: State): { modes?: acp.SessionModeState; configOptions?: acp.SessionConfigOption[] } {
    const mode = this.mode(state);
    const availableModes = (this.controls.modes ?? []).map(({ id, name, description }) => ({ id, name, description }));
    const configOptions = this.options(state).filter((option) => this.isOffered(option));
    return {
      ...(mode && { modes: { currentModeId: mode.id, availableModes } }),
      ...(configOptions.length > 0 && { configOptions }),
    };
  }

  /** The change of state that a choice makes. */
  choose(id: string, value: string | boolean): State {
    const option = this.declared.find((candidate) => candidate.id === id && this.isOffered(candidate));
    if (!option) throw invalid(`there is no option "${id}"`);
    if (!accepts(option, value)) throw invalid(`${JSON.stringify(value)} is not a value of "${id}"`);
    return { [this.keyOf(id)]: value };
  }

  chooseMode(id: string): State {
    if (!this.controls.modes?.length) throw invalid("this agent has no modes");
    return this.choose(MODE_OPTION, id);
  }

  private isOffered(option: acp.SessionConfigOption): boolean {
    return option.type !== "boolean" || this.capabilities.session?.configOptions?.boolean != null;
  }

  private keyOf(id: string): string {
    return id === MODE_OPTION && this.controls.modes?.length ? "acp:mode" : `acp:config:${id}`;
  }
}

function accepts(option: acp.SessionConfigOption, value: unknown): boolean {
  if (option.type === "boolean") return typeof value === "boolean";
  return option.options
    .flatMap((item) => ("group" in item ? item.options : [item]))
    .some((item) => item.value === value);
}
