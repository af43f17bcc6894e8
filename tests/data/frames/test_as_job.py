"""Frames of returns as the files of a job."""

from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from marketmodel.config.job import Job
from marketmodel.data.frames.as_job import returns_as_files
from marketmodel.data.inputs import read_inputs
from marketmodel.data.prepare.steps import prepare
from tests.data.frames.test_shapes import LONG, MARKET, SHAPES, STOCKS


def prepared(stocks, index, risk_free=None, returns=None):
    frames, config = returns_as_files("call", stocks, index, risk_free, None, returns, None)
    inputs = read_inputs(frames.job(Job, "call", config), Path(), panels=frames.panels)
    return frames, prepare(inputs.market, inputs.job, inputs.today).main


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_reaches_the_job_s_preparation(shape):
    _, sample = prepared(*SHAPES[shape]())
    assert sorted(sample.names) == sorted(STOCKS)
    assert_allclose(sample.stocks.T, STOCKS[list(sample.names)])
    assert_allclose(sample.index, MARKET)


def test_a_database_s_returns_are_simple_and_its_ids_come_back():
    permno = LONG["ticker"].map({"ACME": 10001, "T": 10002, "DAY": 10003})
    crsp = LONG.assign(PERMNO=permno, rf=0.001, Date=LONG["Date"].dt.strftime("%Y%m%d").astype(int))
    frames, sample = prepared(crsp, "MKT", "rf")
    assert sample.kind == "simple"
    assert_allclose(sample.index, MARKET - 0.001)
    table = frames.tables[0]
    assert (table.ids.of(["T"]).tolist(), table.ids.heading) == ([10002], "PERMNO")
    assert table.dates(sample.periods.ends[:1]).tolist() == [20170131]
    assert prepared(crsp, "MKT", returns="log")[1].kind == "log"
