// The Vercel AI SDK's hook, unmodified. The page shows all that it reports.
import { experimental_useObject as useObject } from "@ai-sdk/react";
import { useState } from "react";
import { createRoot } from "react-dom/client";
import { Recipe } from "../support/recipe.js";

function App() {
  const [finish, setFinish] = useState<object>();
  const { object, error, isLoading, submit } = useObject({
    api: `${new URLSearchParams(location.search).get("proxy") ?? ""}/v1/tasks/recipe?format=text`,
    schema: Recipe,
    onFinish: ({ object, error }) => setFinish({ object, error: error?.name }),
  });
  return (
    <>
      <button onClick={() => submit({ dish: "soup" })}>Cook</button>
      <output>{JSON.stringify({ object, error: error?.message, isLoading, finish })}</output>
    </>
  );
}

createRoot(document.body).render(<App />);
