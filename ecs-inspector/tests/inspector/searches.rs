//! Text queries, and tables.

use ecs_net::prelude::v2::*;

use crate::fleet::*;
use crate::session::*;

/// Every row, a few at a time.
fn search(session: &mut Session, query: &str, columns: &[&str]) -> Result<Value, Value> {
    let (mut rows, mut from, mut spent) = (Vec::new(), json!(0), json!(0));
    while !from.is_null() {
        let fields =
            json!({"query": query, "from": from, "spent": spent, "columns": columns, "rows": 17});
        let mut page = session.ask(json!({"look": {"search": fields}}))?;
        (from, spent) = (page["next"].take(), page["spent"].take());
        rows.append(page["rows"].as_array_mut().unwrap());
    }
    Ok(rows.into())
}

#[test]
fn each_form_of_query_finds_its_entities() {
    let (mut session, _page) = Session::paused(0);
    let [argo, beagle] = ["Argo", "Beagle"].map(|name| session.named(name));
    for (query, expected) in [
        ("Ship, !Docked, Target($t), Hull($t).value < 10", json!(["Argo"])),
        (
            " Hull($t) . value<=5,Target($t) ,".replace(" . ", ".").as_str(),
            json!(["Argo", "Calypso"]),
        ),
        ("Target($t), Target($t, $u), Name($u) == Beagle", json!([HOSTILE])),
        ("Target($who, $this), !Docked($who)", json!(["Beagle", "Calypso"])),
        ("Parent($child, $this), Disabled($child)", json!(["Jason"])),
        ("Ship, !Target(_)", json!(["Beagle"])),
        ("Ship, Target(_, $this), !Hull.value > 10", json!(["Beagle"])),
        (&format!("Target({beagle}), !{argo}"), json!(["Calypso"])),
        (&format!("{}", beagle.index()), json!(["Beagle"])),
        (&format!("{}v9", beagle.index()), json!([])),
        ("Orders.now = Patrol", json!(["Argo"])),
        ("Orders.now.radius == 0.1", json!(["Argo"])),
        ("Orders.fuel > 18446744073709551614", json!(["Argo"])),
        ("Orders.fuel != None, Hull.is_sealed == true", json!(["Argo"])),
        ("Orders.cargo.tea >= 1.5, Name ~ 'LYP'", json!(["Calypso"])),
        ("Orders.cargo.rum > 0", json!([])),
        ("golden FLEECE", json!(["Golden fleece"])),
        ("docked", json!(["Calypso"])),
        ("jas", json!(["Jason"])),
        ("\"go\", !Ship", json!(["Golden fleece"])),
    ] {
        let rows =
            search(&mut session, query, &[]).unwrap_or_else(|error| panic!("{query}: {error}"));
        assert_eq!(each(&rows, "/entity/name"), expected, "{query}");
    }
}

#[test]
fn an_error_points_at_its_place() {
    let (mut session, _page) = Session::paused(0);
    for (marked, cause) in [
        ("Ship, !«Dockd»", "the nearest is `Docked`"),
        ("Ship «D»ocked, Hull", "expected a comma"),
        ("Ship, «é», Hull", "there is no component `é`"),
        ("Ship «|»| Hull", "expected a comma"),
        ("«value» > 5", "as in `Component.value`"),
        ("Ship,«,»", "expected a component"),
        ("Target($t«»", "expected `)`"),
        ("Target(«t»)", "a variable such as `$t`"),
        ("Hull.value«»", "expected a comparison"),
        ("Hull.value <«»", "expected a number"),
        ("Hull«.valeu < 3»", "the nearest is `value`"),
        ("Hull«.value < ten»", "`ten` is not a number"),
        ("Hull «< 3»", "name a field"),
        ("Chart«.0.5 == 1»", "too large"),
        ("Name == «\"»Argo", "not closed"),
        ("Hull($a, «$b»)", "is not a link"),
        ("Target($t)«.value < 3»", "a term of its own"),
        ("Ship, «!Target($t)», Hull", "a variable under `!`"),
        ("«Weather», Ship", "one of the resources"),
    ] {
        let error = search(&mut session, &marked.replace(['«', '»'], ""), &[]).expect_err(marked);
        assert_eq!(error["place"], json!(Vec::from_iter(marked.split(['«', '»']))), "{error}");
        assert!(error["error"].as_str().unwrap().contains(cause), "{error}");
    }
    for (query, cause) in
        [("Ship,".repeat(33), "at most 32 terms"), ("x".repeat(1001), "at most 1000 bytes")]
    {
        assert!(search(&mut session, &query, &[]).unwrap_err().to_string().contains(cause));
    }
    assert!(
        search(&mut session, "", &["Hull"; 17]).unwrap_err().to_string().contains("16 columns")
    );
    let fields = json!({"query": "", "from": 0, "spent": 0, "columns": [], "rows": 201});
    assert!(
        session
            .ask(json!({"look": {"search": fields}}))
            .unwrap_err()
            .to_string()
            .contains("200 rows")
    );
}

#[test]
fn a_runaway_query_is_stopped_while_the_game_goes_on() {
    let mut session = Session::with(300, ecs_inspector::Inspector::builder());
    let error =
        search(&mut session, "Place($a), Place($b), Place($c), Parent($c, $d), Ship($d)", &[])
            .unwrap_err();
    assert!(error["error"].as_str().unwrap().starts_with("stopped after 1000000 steps"), "{error}");
    assert!(session.game.world.resource::<Weather>().frames > 1);
}

#[test]
fn cells_show_values_fields_and_links() {
    let (mut session, _page) = Session::paused(0);
    let rows = search(
        &mut session,
        "Docked, Target($t)",
        &["Hull.value", "Place", "Chart", "Engine", "Target"],
    )
    .unwrap();
    let cells = &rows[0]["cells"];
    assert_eq!(each(cells, "/value"), json!(["80", "(0.0, 0.0)", "… 100000 items", null, null]));
    assert_eq!(
        [&cells[4]["links"]["first"]["name"], &rows[0]["variables"][0][1]["name"]],
        ["Beagle"; 2]
    );
}

#[test]
fn random_joins_agree_with_plain_loops() {
    let (mut session, _page) = Session::paused(0);
    let (world, mut rng) = (&mut session.game.world, fastrand::Rng::with_seed(3));
    let all = Vec::from_iter(
        (0..300).map(|_| world.spawn(Hull { value: rng.u8(1..20), is_sealed: false })),
    );
    for &entity in &all {
        let [target, parent] = [all.len(), 3].map(|among| all[rng.usize(..among)]);
        _ = world.insert(entity, (Target(target), Parent(parent)));
        rng.bool().then(|| world.insert(entity, Docked));
    }
    world.despawn_each(all[3..].iter().copied().filter(|_| rng.u8(..10) == 0));

    fn is_weak(world: &World<Fleet>, entity: Entity) -> bool {
        world.get::<Hull>(entity).is_some_and(|hull| hull.value < 5)
    }
    let models: [(&str, fn(&World<Fleet>, Entity) -> bool); 4] = [
        ("!Docked, Target($t), Hull($t).value < 5", |world, it| {
            !world.has::<Docked>(it)
                && world.link::<Target>(it).is_some_and(|to| is_weak(world, to))
        }),
        ("Target($w, $this), Hull($w).value < 5", |world, it| {
            world.entities().any(|who| world.link::<Target>(who) == Some(it) && is_weak(world, who))
        }),
        ("Target($t), Parent($p), Children($p, $t)", |world, it| {
            let parent = world.link::<Parent>(it);
            parent.is_some()
                && world.link::<Target>(it).and_then(|to| world.link::<Parent>(to)) == parent
        }),
        ("Hull, !Target(_)", |world, it| {
            world.has::<Hull>(it) && world.link::<Target>(it).is_none()
        }),
    ];
    for (query, model) in models {
        let world = &session.game.world;
        let expected = Vec::from_iter(world.entities().filter(|&it| model(world, it)));
        assert!(expected.len() > 17, "{query}");
        assert_eq!(
            each(&search(&mut session, query, &[]).unwrap(), "/entity/id"),
            json!(expected),
            "{query}"
        );
    }
}

#[test]
fn random_text_is_answered_or_refused() {
    let (mut session, _page) = Session::paused(0);
    let pieces = [
        "Ship", "Target", "Hull", "Orders", "(", ")", ",", "!", "$", "a", "_", ".", "now", "<",
        ">", "=", "~", "\"", "é", " ", "0", "v1",
    ];
    let (mut rng, mut answered) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..250 {
        let query =
            String::from_iter((0..rng.usize(1..7)).map(|_| pieces[rng.usize(..pieces.len())]));
        match search(&mut session, &query, &[]) {
            Ok(_) => answered += 1,
            Err(error) => assert_eq!(
                error["place"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|it| it.as_str().unwrap())
                    .collect::<String>(),
                query
            ),
        }
    }
    assert!(answered > 20, "{answered}");
}
