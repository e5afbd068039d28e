// Gangway loads nothing until it is used, so `npm start` adds this extension to land on the chat.
exports.activate = () => require("vscode").commands.executeCommand("gangway.openChat");
