"""From a caller's tables and choices to the bytes of an answer, for HTTP and the command line.

Planning reads and checks everything, and is cheap. Running the plan is not, so a server can look
at a plan's size before it decides where to run it.
"""

from service.prediction.plans import Plan, plan_areas, plan_check, plan_grid, plan_points
from service.prediction.tables import GaugeFiles, Tables

__all__ = ["GaugeFiles", "Plan", "Tables", "plan_areas", "plan_check", "plan_grid", "plan_points"]
