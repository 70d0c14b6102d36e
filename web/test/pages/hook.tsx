// A page whose query says how it uses the hook. It submits from an effect, under StrictMode.
import { useStream } from "@streamproxy/client/react";
import { memo, StrictMode, useEffect, useRef, useState } from "react";
import { createRoot } from "react-dom/client";
import { z } from "zod";

const query = new URLSearchParams(location.search);
const schema = z.object({ rows: z.array(z.object({ name: z.string() })) });

const Row = memo(function Row({ row }: { row: { name?: string } }) {
  const item = useRef<HTMLLIElement>(null);
  useEffect(() => {
    if (item.current) item.current.dataset.renders = String(Number(item.current.dataset.renders ?? 0) + 1);
  });
  return <li ref={item}>{row.name}</li>;
});

function Table() {
  const transport = query.has("websocket") ? "websocket" : "fetch";
  const { id, status, value, error, submit, follow, stop } = useStream({
    url: query.get("proxy") ?? "",
    transport,
    schema,
  });
  const submitted = useRef(false);
  const ask = (content: string) => ({ model: "mock", messages: [{ role: "user", content }] });
  useEffect(() => {
    if (query.has("guarded") && submitted.current) return;
    submitted.current = true;
    submit(ask("first"));
  }, [submit]);
  useEffect(() => {
    if (id && query.has("follow")) follow(id);
  }, [id, follow]);
  return (
    <>
      <output>{error?.code ?? status}</output>
      <ul>
        {value?.rows?.map((row, index) => (
          <Row key={index} row={row} />
        ))}
      </ul>
      <button onClick={() => submit(ask("second"))}>Again</button>
      <button onClick={stop}>Stop</button>
    </>
  );
}

function App() {
  const [mounted, setMounted] = useState(true);
  return (
    <>
      {mounted && <Table />}
      <button onClick={() => setMounted(false)}>Unmount</button>
    </>
  );
}

createRoot(document.body).render(
  <StrictMode>
    <App />
  </StrictMode>,
);
