"""An input past its limit is refused before its content is decoded."""

import gzip
import struct
import tarfile
import zipfile
from types import SimpleNamespace

import nibabel as nib
import numpy as np
import psutil
import pyarrow as pa
import pytest
from openpyxl import Workbook
from pyarrow import parquet

from atlas_core.corpus.parsing import workbooks
from atlas_core.corpus.readers import parquet_studyset
from atlas_core.errors import VoxiconError
from atlas_core.query.decode.inputs import read_decoding_input
from atlas_core.query.decode.label_tables import read_label_names
from atlas_core.query.parcellation import read_parcellation
from tests.corpus.samples import create_workbook, write_content
from voxicon import api
from voxicon.gui.panels.layers.loading import read_layer


@pytest.mark.parametrize(
    ("read_input", "shape", "message"),
    [
        (read_decoding_input, (91, 109, 91, 1001), "1,001 volumes; the limit is 1,000"),
        (read_decoding_input, (1100, 1100, 1100), "the limit is 1,000,000,000"),
        (read_parcellation, (91, 109, 91, 600), "600 volumes; the limit is 1"),
        (api.read_mask, (91, 109, 91, 600), "600 volumes; the limit is 1"),
    ],
)
def test_image_is_refused_from_its_header(tmp_path, read_input, shape, message):
    header, path = nib.Nifti1Header(), tmp_path / "header_only.nii"
    header.set_data_shape(shape)
    header.set_sform(np.eye(4), "mni")
    path.write_bytes(header.binaryblock + bytes(4))
    with pytest.raises(VoxiconError, match=message):
        read_input(path)


def test_figure_and_layer_read_only_the_first_volume(tmp_path):
    data, path = np.random.default_rng(0).normal(size=(20, 20, 20, 300)), tmp_path / "truncated.nii"
    image = nib.Nifti1Image(data, nib.affines.from_matvec(4 * np.eye(3), [-40] * 3), dtype=np.int16)
    path.write_bytes(image.to_bytes()[:20_000])
    np.testing.assert_allclose(read_layer(path).volume.data, data[..., 0], atol=1e-3)
    with pytest.raises(VoxiconError, match="300 volumes, but a figure shows one"):
        api.save_figure(None, tmp_path / "map.png", api.Figure(layout="glass"), image=path)


def test_map_is_refused_if_its_working_memory_is_not_free(monkeypatch):
    image = nib.Nifti1Image(np.broadcast_to(np.uint8(1), (400, 400, 400)), np.eye(4))
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=10**9))
    with pytest.raises(VoxiconError, match=r"needs about 2\.6 GB"):
        read_decoding_input(image)


def test_gifti_file_is_refused_from_its_declared_dimensions(tmp_path):
    path = tmp_path / "lh.large.func.gii"
    path.write_text('<GIFTI><DataArray Dim0="163842" Dim1="2000"><Data/></DataArray></GIFTI>')
    with pytest.raises(VoxiconError, match="more than 200,000,000 values"):
        read_decoding_input(path)


def test_label_table_limit_applies_after_decompression(tmp_path):
    path = tmp_path / "labels.tsv.gz"
    path.write_bytes(gzip.compress(b"1 insula\n" * 1_200_000, 1))
    with pytest.raises(VoxiconError, match="more than 10,000,000 bytes"):
        read_label_names(path)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("<table><tr><td>x</td></tr></table>" * 1001, "more than 1,000 tables"),
        ('<table><tr><td colspan="2000" rowspan="9999">x' + "<tr>" * 5000, "more than 10,000,000 cells"),
    ],
    ids=["tables", "cells"],
)
def test_html_limits(tmp_path, body, message):
    with pytest.raises(VoxiconError, match=message):
        api.load_corpus(write_content(tmp_path / "page.html", f"<html>{body}</html>"))


@pytest.mark.parametrize(
    ("column_count", "text", "message"),
    [(101, "1", "100,000,000 cells"), (1, "pain " * 200, "500,000,000 characters")],
    ids=["cells", "text"],
)
def test_repeated_ods_cells_are_counted_before_they_are_expanded(tmp_path, column_count, text, message):
    with zipfile.ZipFile(tmp_path / "large.ods", "w") as archive:
        archive.writestr("mimetype", workbooks.ODS_MIME_TYPE)
        archive.writestr(
            "content.xml",
            f'<t:table xmlns:t="{workbooks.ODS_TABLE[1:-1]}"><t:table-row t:number-rows-repeated="1000000">'
            f'<t:table-cell t:number-columns-repeated="{column_count}"><p>{text}</p></t:table-cell>'
            "</t:table-row></t:table>",
        )
    with pytest.raises(VoxiconError, match=f"more than {message}"):
        api.load_corpus(tmp_path / "large.ods")


@pytest.mark.parametrize(
    ("column_count", "free_bytes", "message"),
    [
        (99, 10**9, "needs about 4.0 GB"),
        (101, 10**9, "more than 100,000,000 cells"),
        (101, 10**11, "more than 100,000,000 cells"),
    ],
)
def test_stray_xlsx_cell_is_refused_before_allocation(
    tmp_path, monkeypatch, column_count, free_bytes, message
):
    workbook = Workbook()
    workbook.active.append(["study", "x", "y", "z"])
    workbook.active.cell(1_000_000, column_count, "note")
    workbook.save(tmp_path / "stray.xlsx")
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=free_bytes))
    with pytest.raises(VoxiconError, match=message):
        api.load_corpus(tmp_path / "stray.xlsx")


def test_xls_file_is_refused_from_its_dimensions(tmp_path):
    record = struct.pack("<HHIIHHH", 0x200, 14, 0, 65_536, 0, 256, 0)
    path = write_content(tmp_path / "stray.xls", workbooks.OLE_SIGNATURE + 6 * record)
    with pytest.raises(VoxiconError, match="more than 100,000,000 cells"):
        api.load_corpus(path)


@pytest.mark.parametrize("indent", [[], [None, None]])
def test_worksheet_article_limit_is_exact(tmp_path, monkeypatch, indent):
    rows = [["study", "x", "y", "z"], *([f"Roe {2000 + index // 2}", -38, index, 56] for index in range(8))]
    path = write_content(tmp_path / "foci.xlsx", create_workbook(foci=[[], *(indent + row for row in rows)]))
    monkeypatch.setattr(workbooks, "MAX_ARTICLES", 4)
    assert len(api.load_corpus(path, space="mni").articles) == 4
    monkeypatch.setattr(workbooks, "MAX_ARTICLES", 3)
    with pytest.raises(VoxiconError, match="more than 3 articles"):
        api.load_corpus(path, space="mni")


def test_archive_is_refused_from_a_member_header(tmp_path):
    member = tarfile.TarInfo("release/annotations.parquet")
    member.size = 3_000_000_000
    (tmp_path / "release.tar.gz").write_bytes(gzip.compress(member.tobuf() + bytes(1024)))
    with pytest.raises(VoxiconError, match="more than 2,000,000,000 bytes"):
        api.load_corpus(tmp_path / "release.tar.gz")


def test_studyset_is_refused_from_its_study_count(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet_studyset, "MAX_ARTICLES", 2)
    for name in ("studies", "coordinates"):
        parquet.write_table(pa.table({"study_id": ["a", "b", "c"]}), tmp_path / f"{name}.parquet")
    with pytest.raises(VoxiconError, match="more than 2 rows"):
        api.load_corpus(tmp_path)
