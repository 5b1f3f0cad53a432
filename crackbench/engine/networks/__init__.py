"""Parts that mmsegmentation lacks. Importing this package registers them for configs."""

from crackbench.engine.networks import backbone, heads, losses, necks, plain, preprocessor, ridge

__all__ = ["backbone", "heads", "losses", "necks", "plain", "preprocessor", "ridge"]
