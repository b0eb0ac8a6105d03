// The page half of the benchmark's floor, for layout B.

function found(selector) {
  return new Promise((resolve) => {
    const look = () => {
      const element = document.querySelector(selector);
      if (!element) return;
      observer.disconnect();
      resolve(element);
    };
    const observer = new MutationObserver(look);
    observer.observe(document, { subtree: true, childList: true, attributes: true });
    look();
  });
}

globalThis.editor = async () => Boolean(await found("#prompt-textarea[contenteditable]"));

// One plain-text paste is the fastest exact way in.
globalThis.prepare = async (text) => {
  const editor = document.querySelector("#prompt-textarea");
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  editor.focus();
  editor.dispatchEvent(new KeyboardEvent("keydown", { key: "V", code: "KeyV", ctrlKey: true, shiftKey: true, bubbles: true }));
  editor.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
  const send = await found("[data-testid='send-button']:not(:disabled, [aria-disabled='true'])");
  send.scrollIntoView({ block: "nearest" });
  const box = send.getBoundingClientRect();
  return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
};
