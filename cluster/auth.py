"""One shared token. Nothing here may fail on import: Aegra would then let everyone in."""

import hmac
import os

from langgraph_sdk import Auth

auth = Auth()


@auth.authenticate
async def authenticate(headers: dict[str, str]) -> Auth.types.MinimalUserDict:
    token = os.environ.get("DISPUTA_SERVER_TOKEN", "")
    sent = headers.get("authorization", "").removeprefix("Bearer ")
    if not token or not hmac.compare_digest(sent.encode(), token.encode()):
        raise Auth.exceptions.HTTPException(401, "Send the cluster's token.")
    return {"identity": "disputa", "is_authenticated": True}
