/** Returns a file as a `data:` URL, which is how a task takes an attachment. */
export async function toDataURL(file: Blob): Promise<string> {
  const bytes = new Uint8Array(await file.arrayBuffer());
  const step = 0x4000; // a call takes only so many arguments
  let binary = "";
  for (let at = 0; at < bytes.length; at += step) binary += String.fromCharCode(...bytes.subarray(at, at + step));
  return `data:${file.type || "application/octet-stream"};base64,${btoa(binary)}`;
}
