"""Another package's entry points, as pip would leave them."""


def install(monkeypatch, folder, registry, **entries):
    info = folder / "site" / "plugin-1.0.dist-info"
    info.mkdir(parents=True, exist_ok=True)
    (info / "METADATA").write_text("Name: plugin\nVersion: 1.0\n")
    lines = [
        f"{name} = {entry if isinstance(entry, str) else f'{entry.__module__}:{entry.__name__}'}"
        for name, entry in entries.items()
    ]
    (info / "entry_points.txt").write_text("\n".join([f"[{registry.group}]", *lines]))
    monkeypatch.syspath_prepend(info.parent)
    monkeypatch.setattr(registry, "_found", None)
