"""Language models that argue from your documents, with every quote checked."""

from pkgutil import extend_path

# graphs/, nodes/ and prompts/ sit beside this folder in a checkout, and inside it once installed.
__path__ = extend_path(__path__, __name__)
