//! A year of one organisation: a base, two repositories, one of them a monorepo, and all that happens to them.

use crate::world::World;

/// Commits, and has a fresh clone install and check it all. Its skill `review` must end in `body`.
#[track_caller]
fn ship(world: &World, body: &str) -> World {
    world.commit(&world.project);
    let clone = world.teammate("");
    clone.adlc("sync --frozen --recursive");
    clone.changes_nothing("sync --check --recursive");
    assert_eq!(clone.git(&clone.project, "status --short"), "");
    assert_eq!(clone.body("review"), body);
    assert!(clone.start("claude-code").contains(body));
    clone
}

#[test]
fn a_year_in_two_repositories() {
    let (host, shop, platform) = (World::new(), World::new(), World::new());
    let common = host.hooked_source("acme/common", &["review"]);
    host.release(common.skill("review", "", "1.0"), "v1.0.0");
    let [web, data] = ["web", "data"].map(|name| {
        let source = host.source(&format!("acme/{name}"), &[name]);
        host.commit(&source);
        source
    });
    let base = host.top.folder("acme/base");
    let manifest = format!(
        "version = 2\nagents = [\"claude-code\", \"codex\"]\nallow = [\"{}/*\"]\nmin-version = \"1.0\"\n\n\
         [sources.common]\nsource = \"{}\"\nref = \"^1\"\n",
        host.top.folder("acme").url(),
        common.url()
    );
    host.commit(base.write("adlc.toml", manifest));

    // Both take up the base, and one keeps all that is installed out of git.
    for (world, more) in [(&shop, ""), (&platform, "gitignore = \"all\"\n")] {
        world.git(&world.project, "init -q -b main");
        world.project.write(
            "adlc.toml",
            format!("version = 2\nextends = \"{}\"\n{more}", base.url()),
        );
        world.refused("sync --frozen");
        world.adlc("sync");
        ship(world, "1.0");
    }

    // It becomes a monorepo.
    platform.project.folder("apps/web");
    platform.adlc(&format!("-C apps/web add {}", web.url()));
    assert!(
        ship(&platform, "1.0")
            .project
            .has("apps/web/.claude/skills/web")
    );

    // Two branches each add a source, and are merged after upstream has moved.
    for (name, source) in [("web", &web), ("data", &data)] {
        shop.git(&shop.project, &format!("switch -q -c {name} main"));
        shop.adlc(&format!("add {}", source.url()));
        ship(&shop, "1.0");
        host.commit(source.skill(name, "", "Unreviewed."));
    }
    shop.merge("web");
    shop.refused("sync --frozen");
    shop.adlc("sync");
    let clone = ship(&shop, "1.0");
    assert_eq!(
        [clone.body("web"), clone.body("data")],
        ["Body of web.", "Body of data."]
    );

    // A release comes only to those who update.
    host.release(common.skill("review", "", "1.1"), "v1.1.0");
    for world in [&shop, &platform] {
        world.run("outdated common").exits(2);
        world.changes_nothing("sync");
        world.adlc("update common");
        ship(world, "1.1");
    }

    // One rolls it back, and a teammate who had it pulls that.
    let mate = platform.teammate("");
    mate.adlc("sync -r");
    platform.adlc("update common --ref v1.0.0");
    ship(&platform, "1.0");
    mate.git(&mate.project, "pull -q");
    mate.run("sync --check").exits(2);
    mate.adlc("sync --frozen");
    assert_eq!(mate.body("review"), "1.0");

    // A personal skill stays with its user while the base takes on an agent.
    let mine = host.source("acme/mine", &["mine"]);
    host.commit(&mine);
    shop.adlc(&format!("add {} --local", mine.url()));
    assert_eq!(shop.git(&shop.project, "status --short"), "");
    host.commit(base.edit("adlc.toml", "\"codex\"", "\"codex\", \"opencode\""));
    shop.adlc("update extends");
    let clone = ship(&shop, "1.1");
    assert_eq!(
        clone.project.list(".opencode/commands"),
        ["data.md", "review.md", "web.md"]
    );
    assert!(shop.project.has(".claude/skills/mine") && !clone.project.has(".agents/skills/mine"));
}
