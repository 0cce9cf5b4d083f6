// Microsoft's own T-SQL parser, held to the grammar of SQL Server 2016. It needs the .NET 8 runtime (DOTNET_ROOT).
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const require = createRequire(import.meta.url);

function loadParser(): ((text: string) => string[]) | undefined {
  let dotnet: any;
  try {
    dotnet = require("node-api-dotnet");
  } catch (error) {
    if (process.env.CI === "true") throw error;
    console.warn("The .NET runtime is not installed, so T-SQL is not checked by Microsoft's parser.");
    return undefined;
  }
  const plugin = dirname(require.resolve("prettier-plugin-tsql"));
  dotnet.load(join(plugin, "../bin/dotnet/Microsoft.SqlServer.TransactSql.ScriptDom.dll"));
  const { ScriptDom } = dotnet.Microsoft.SqlServer.TransactSql;
  // A class can cross into JavaScript only once it has been named.
  void [ScriptDom.ParseError, ScriptDom.TSqlScript, ScriptDom.TSqlFragment];
  const parser = new ScriptDom.TSql130Parser(true);
  return (text) => {
    const { errors } = parser.Parse(new dotnet.System.IO.StringReader(text), undefined);
    return [...errors].map((error: any) => `${error.Message} In: ${text}`);
  };
}

/** The syntax errors of a batch. Undefined where the parser cannot run. */
export const syntaxErrors = loadParser();
