import type { JSX } from "preact";
import type { Party } from "../../src/inspect/view.js";
import { Icon } from "../shared/controls.js";

export function Capabilities({ client, agent }: { client?: Party; agent?: Party }): JSX.Element {
  return (
    <div class="capabilities" tabIndex={0}>
      <Column role="Client" party={client} />
      <Column role="Agent" party={agent} />
    </div>
  );
}

function Column({ role, party }: { role: string; party: Party | undefined }): JSX.Element {
  return (
    <section aria-label={`${role} capabilities`}>
      <h2>
        {role} <span class="muted">{party?.title}</span>
      </h2>
      {!party && <p class="muted">It has not completed the handshake.</p>}
      <ul>
        {party?.capabilities.map(({ name, advertised }) => (
          <li key={name} class={advertised ? undefined : "muted"}>
            {advertised ? (
              <Icon name="check" class="success" label="Advertised" />
            ) : (
              <Icon name="dash" label="Not advertised" />
            )}{" "}
            {name}
          </li>
        ))}
      </ul>
    </section>
  );
}
