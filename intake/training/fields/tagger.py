"""LayoutLM or LayoutLMv3 as an entity tagger, with embeddings of rows and columns."""

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from intake.fields.encoding import MOST_CELLS

FAMILIES = ("layoutlm", "layoutlmv3")


class Tagger(nn.Module):
    def __init__(self, model: PreTrainedModel, cell_embeddings: bool) -> None:
        super().__init__()
        self.model, config = model, model.config
        self._concatenates = config.model_type == "layoutlmv3"
        width = config.coordinate_size if self._concatenates else config.hidden_size
        self.cells = None
        if cell_embeddings:
            self.cells = nn.Embedding.from_pretrained(torch.zeros(2 * MOST_CELLS, width), False)

    def forward(
        self,
        token_ids: Tensor,
        token_mask: Tensor,
        boxes: Tensor,
        cells: Tensor,
        image: Tensor | None = None,
    ) -> Tensor:
        embedded = self.model.get_input_embeddings()(token_ids)
        if self.cells:
            tables = torch.arange(2, device=cells.device) * MOST_CELLS
            embedded = embedded + self._added(self.cells(cells + tables), boxes)
        inputs = {"inputs_embeds": embedded, "bbox": boxes, "attention_mask": token_mask}
        if self._concatenates:
            inputs["input_ids"] = token_ids
        if image is not None:
            inputs["pixel_values"] = (image[:, None].float() / 127.5 - 1).expand(-1, 3, -1, -1)
        return self.model(**inputs).logits  # type: ignore[no-any-return]

    def _added(self, row_and_column: Tensor, boxes: Tensor) -> Tensor:
        if not self._concatenates:
            return row_and_column.sum(2)
        # LayoutLMv3 will add its concatenation of left, top, right, bottom, height and width.
        # This puts the row and the column in the place of right and bottom.
        own = self.model.layoutlmv3.embeddings.calculate_spatial_position_embeddings(boxes)  # type: ignore[union-attr, operator]
        new = row_and_column.flatten(2)
        start, end = new.shape[2], 2 * new.shape[2]
        return nn.functional.pad(new - own[..., start:end], (start, own.shape[2] - end))
