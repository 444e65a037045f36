import numpy as np
import pytest

from benchmarks import enlarge


def test_the_enlarged_sample_grows_like_real_text(monkeypatch, tmp_path):
    head = enlarge.pl.read_parquet(enlarge.sample_path()).head(3000)
    head.write_parquet(tmp_path / "head.parquet")
    monkeypatch.setattr(enlarge, "sample_path", lambda: tmp_path / "head.parquet")
    large = enlarge.enlarge(12_000)
    assert large.equals(enlarge.enlarge(12_000))
    assert large["train_id"].tolist() == list(range(12_000))
    assert large["name"].duplicated().mean() < 0.05
    words = large["name"].str.lower().str.findall(r"\w+")
    sizes = [words[:rows].explode().nunique() for rows in (750, 3000, 12_000)]
    assert sizes[2] / sizes[1] == pytest.approx(sizes[1] / sizes[0], rel=0.15)


def test_the_peers_sparse_gradient_trains_as_autograd_does():
    torch = pytest.importorskip("torch")
    from scipy import sparse

    from benchmarks.peer import SMALL_SCHEDULE, _Net

    features = sparse.random(3000, 2000, density=0.001, format="csr", dtype=np.float32, rng=0)
    target = torch.from_numpy(np.asarray(features[:, :1000].sum(axis=1)).ravel())
    fast = _Net(2000, False, 0).fit(features, target)
    slow, dense = _Net(2000, False, 0), torch.from_numpy(features.toarray())
    adam = torch.optim.Adam([slow.first.requires_grad_(), slow.bias, *slow.rest.parameters()], 3e-3)
    for size in SMALL_SCHEDULE:
        for rows in torch.randperm(3000, generator=slow.random).split(size):
            adam.zero_grad()
            estimate = slow.rest(dense[rows] @ slow.first + slow.bias).squeeze(1)
            torch.nn.functional.mse_loss(estimate, target[rows]).backward()
            adam.step()
    np.testing.assert_allclose(fast.predict(features), slow.predict(features), atol=1e-3)
