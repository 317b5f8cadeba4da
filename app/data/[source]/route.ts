import * as sources from "../sources";

export async function GET(request: Request, { params }: { params: Promise<{ source: string }> }): Promise<Response> {
  const { source } = await params;
  const found = Object.values(sources).find(({ name }) => name === source);
  return found ? found.respond(request) : new Response(null, { status: 404 });
}
