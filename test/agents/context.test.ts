import assert from "node:assert/strict";
import { describe } from "node:test";
import { AGENTS, openAgentChat } from "../support/agents.js";
import { sharing } from "../support/index.js";

for (const id of AGENTS) {
  describe(id, () => {
    const it = sharing(() => openAgentChat(id, { files: { "a.txt": "saved\n" } }));

    it("an unsaved selection and a problem reach the model", async (t) => {
      await t.typeAtEnd("a.txt", "plum-selected");
      await t.execute("cursorHomeSelect");
      await t.execute("gangway.addToChat");
      await t.button("Remove a.txt:2").waitFor();
      // Otherwise the agent could get the text from the file, once that is saved.
      await t.vscode(async (vscode, file) => {
        const document = await vscode.workspace.openTextDocument(file);
        await vscode.window.showTextDocument(document);
        await vscode.commands.executeCommand("workbench.action.files.revert");
        const problem = new vscode.Diagnostic(new vscode.Range(0, 0, 0, 1), "pear-problem");
        vscode.languages.createDiagnosticCollection().set(document.uri, [problem]);
      }, t.at("a.txt"));
      await t.input.pressSequentially("@problems");
      await t.frame.getByRole("option", { name: "Problems" }).click();
      await t.button("Remove 1 problem").waitFor();
      await t.turn("go", [{ say: "bye" }]);
      assert.deepEqual([t.agent.saw("plum-selected"), t.agent.saw("pear-problem")], [true, true]);
    });
  });
}
