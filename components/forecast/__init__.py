"""What the operator would do from here on, stage by stage. Standalone stacks and previews both come from it."""

from components.forecast.overlay import Overlay
from components.forecast.stages import Forecast, Stage, forecast

__all__ = ["Forecast", "Overlay", "Stage", "forecast"]
