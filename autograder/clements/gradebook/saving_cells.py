"""Enter a notebook's cells in the gradebook as nbgrader does, but in one transaction."""

from nbformat import NotebookNode
from nbgrader.preprocessors import SaveCells


class SaveCellsAtOnce(SaveCells):
    """nbgrader commits after each cell. That is slow, and a stopped build would leave only some."""

    def _create_notebook(self, nb: NotebookNode) -> None:
        session = self.gradebook.db
        commit, session.commit = session.commit, session.flush
        super()._create_notebook(nb)
        commit()
