"""Tasks from real gauges: turned, mirrored, rescaled and thinned."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional

from trainer.packs import Pack
from trainer.tasks.draws import Draws
from trainer.tasks.rain import read_off_mm
from trainer.tasks.task import BACKGROUND_POINTS, ECHOES, GAUGES, TARGETS, Tasks, padded_to

SLOTS = TARGETS + GAUGES


class RealGauges:
    """Draws days from weighted packs.

    Training sees neither the days nor the stations that a pack holds out. With `held_out`, the
    tasks are those stations on those days, given the other stations, at their true scale.
    """

    def __init__(
        self, packs: list[tuple[Pack, float]], crop_km: float, *, held_out: bool = False
    ) -> None:
        self.crop_km, self.held_out = crop_km, held_out
        width = max(SLOTS, *(len(pack.xy_km) for pack, _ in packs))

        def padded(values: Tensor) -> Tensor:
            return functional.pad(values.float(), (0, width - values.shape[-1]), value=torch.nan)

        stations, days, months, weights, owners = [], [], [], [], []
        for index, (pack, weight) in enumerate(packs):
            amounts_mm = torch.stack([pack.amount_mm, pack.background_mm], dim=1)
            amounts_mm = amounts_mm[pack.held_out_day == held_out]
            if not held_out:
                amounts_mm = amounts_mm.masked_fill(pack.held_out_station, torch.nan)
            on_terrain = torch.full_like(pack.height_m, 0 if pack.on_terrain else torch.nan)
            columns = [*pack.xy_km.T, pack.height_m, pack.held_out_station, on_terrain]
            stations.append(padded(torch.stack(columns)).T)
            days.append(padded(amounts_mm))
            months.append(pack.month[pack.held_out_day == held_out])
            weights.append(amounts_mm.new_full((len(amounts_mm),), weight) / len(amounts_mm))
            owners.append(torch.full_like(months[-1], index))
        self.stations, self.days = torch.stack(stations), torch.cat(days)
        self.months = torch.cat(months)
        self.gridded = torch.stack([pack.gridded for pack, _ in packs])
        self.weights, self.owners = torch.cat(weights), torch.cat(owners)

    def draw(self, draws: Draws) -> Tasks:
        day = self.weights.multinomial(draws.tasks, replacement=True)
        stations = self.stations[self.owners[day]]
        amount_mm, background_mm = self._vary(draws, day).unbind(1)
        width = amount_mm.shape[1]
        # An analysis such as NGCD is smoother than the gauges that the model will meet.
        gridded = self.gridded[self.owners[day], None]
        if gridded.any():
            amount_mm = torch.where(gridded, read_off_mm(draws, amount_mm), amount_mm)

        anchor = (draws.uniform(each=width) * amount_mm.isfinite()).argmax(1)
        centre_km = stations[..., :2].take_along_dim(anchor[:, None, None], dim=1)
        centre_km = centre_km + draws.offset() * self.crop_km / 8
        zoom = draws.normal(0, 0 if self.held_out else 0.2).exp()[..., None]
        axes = draws.rotation()
        xy_km = ((stations[..., None, :2] - centre_km[:, None]) * axes[:, None]).sum(-1) * zoom
        frame = torch.cat([axes / zoom, centre_km], dim=1) + stations[:, :1, 4:]
        inside = xy_km.abs().amax(-1) < self.crop_km / 2 - 5
        usable = inside & amount_mm.isfinite()

        if self.held_out:
            asked = usable & (stations[..., 3] == 1)
            given = usable & ~asked
        else:
            asked = usable & draws.chance(draws.uniform(0.1, 0.4), width)
            kept = torch.where(draws.chance(0.55), 1, draws.log_uniform(0.03, 1))
            given = usable & ~asked & draws.chance(kept, width)
            asked = usable & ~given
        xy_km = xy_km.nan_to_num() * inside[..., None]
        rows = torch.cat([xy_km, stations[..., 2:3], amount_mm[..., None]], dim=-1)
        forecast = torch.cat([xy_km, background_mm[..., None]], dim=-1)
        return Tasks(
            _pick(draws, rows, given, GAUGES),
            padded_to(_pick(draws, rows, asked, TARGETS - ECHOES), TARGETS),
            padded_to(_pick(draws, forecast, inside, SLOTS), BACKGROUND_POINTS),
            frame,
            self.months[day],
        )

    def _vary(self, draws: Draws, day: Tensor) -> Tensor:
        """Rescale the amounts, and at times add another day, so that days are not memorised."""
        amounts_mm = self.days[day]
        if self.held_out:
            return amounts_mm
        other = day[torch.randperm(draws.tasks, device=draws.device)]
        added = draws.chance(0.3) & (self.owners[other] == self.owners[day])[:, None]
        amounts_mm = amounts_mm + torch.where(added[..., None], self.days[other], 0)
        amounts_mm = amounts_mm * draws.normal(0, 0.25).exp()[..., None]
        # Wet stays wet, and readings keep their steps of 0.1 mm.
        return torch.where(amounts_mm > 0, amounts_mm.round(decimals=1).clamp(min=0.1), amounts_mm)


def _pick(draws: Draws, rows: Tensor, chosen: Tensor, count: int) -> Tensor:
    """Return `count` rows, the chosen first and in random order. The rest lose their amount."""
    order = (chosen + draws.uniform(0, 0.5, chosen.shape[1])).topk(count, dim=1).indices
    picked = rows.take_along_dim(order[..., None], dim=1)
    picked[..., -1].masked_fill_(~chosen.take_along_dim(order, dim=1), torch.nan)
    return picked
