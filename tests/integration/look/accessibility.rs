//! Roles and names, with Chrome's accessibility tree as the oracle.

use crate::support::*;

const CONTROL_ROLES: &str = "button checkbox combobox link listbox menuitem menuitemcheckbox menuitemradio option radio \
    searchbox slider spinbutton switch tab textbox treeitem";

/// Each has one control.
const CASES: &[&str] = &[
    "<button>  Plain \n text </button>",
    "<button aria-label=Label title=Title>Content</button>",
    "<button title=Title></button>",
    "<button aria-label=' '>Blank label</button>",
    "<button aria-labelledby='b a'>Content</button><i id=a>first</i><i id=b hidden>second</i>",
    "<button id=self aria-labelledby='self file'>Delete</button><i id=file>a.txt</i>",
    "<button aria-labelledby=missing>Fallback</button>",
    "<button>Shown<b hidden>no</b><b aria-hidden=true>no</b><b style=visibility:hidden>no</b></button>",
    "<button><b>In</b><i>line</i><div>block</div>a<br>b</button>",
    "<button><img alt=Picture width=9 height=9> text</button>",
    "<button><svg width=9 height=9><title>Drawing</title></svg></button>",
    "<button><span aria-label=Inner role=img>x</span></button>",
    "<button><span aria-labelledby=outside>x</span></button><i id=outside>Outside</i>",
    "<style>.drawn::before {content: 'Before '} .drawn::after {content: ' after'}</style><button class=drawn>it</button>",
    "<style>.star::before {content: '*' / 'Star'}</style><button class=star></button>",
    "<button role=presentation>Still a button</button>",
    "<a href=/ title=Title>Link</a><a>No address</a>",
    "<a href=/><img title=Tip width=9 height=9></a>",
    "<a href=/ role=button>Link as button</a>",
    "<a href=/><h3>Card</h3><p>Text</p></a>",
    "<svg height=30><a href=/><text y=20>Drawn link</text></a></svg>",
    "<label>Wrapped <input value=v></label>",
    "<label for=two>One</label><input id=two><label for=two>Two</label>",
    "<label for=unseen hidden>Hidden label</label><input id=unseen>",
    "<label>Loses <input aria-label=Wins></label>",
    "<input placeholder=Placeholder>",
    "<input title=Title placeholder=Placeholder>",
    "<input type=search aria-label=Search>",
    "<input type=email aria-label=Email>",
    "<input type=password aria-label=Password>",
    "<input type=number aria-label=Number>",
    "<input type=range aria-label=Range>",
    "<input list=cities aria-label=City><datalist id=cities><option>Rome</datalist>",
    "<label><input type=checkbox> Tick</label>",
    "<label><input type=radio> Choose</label>",
    "<input type=checkbox role=switch aria-label=Power>",
    "<input type=submit>",
    "<input type=reset>",
    "<input type=button value=Value>",
    "<input type=image alt=Map width=20 height=20>",
    "<label>Notes <textarea>Content</textarea></label>",
    "<label>Size <select><option>S</select></label>",
    "<select multiple aria-label=Many></select>",
    "<div role=textbox contenteditable aria-label=Editor>Content</div>",
    "<div role='nonsense button'>Second role</div>",
    "<div role=checkbox aria-checked=true>Custom</div>",
    "<div role=slider aria-valuenow=3 aria-label=Volume>3</div>",
    "<div role=tablist><div role=tab>Tab</div></div>",
    "<div role=menu><div role=menuitem>Item</div></div>",
    "<div role=menu><div role=menuitemradio aria-checked=false>Choice</div></div>",
    "<div role=tree><div role=treeitem>Leaf</div></div>",
    "<div role=button>Flash <span role=progressbar aria-valuenow=3></span> times</div>",
    "<button>Speed <span role=scrollbar aria-valuetext=fast aria-valuenow=9 aria-label=No></span></button>",
    "<style>.alt::after {content: 'x' / 'close ' attr(data-what)}</style><button class=alt data-what=it></button>",
    "<style>.mute::before {content: 'x' / ''}</style><button class=mute>Plain</button>",
    "<button aria-owns=owned>Play</button><div id=owned>video</div>",
    "<button>Keep <span id=taken>not</span></button><div role=group aria-owns=taken></div>",
    "<button aria-labelledby=link></button><i id=link aria-labelledby=end>First</i><i id=end>Second</i>",
    "<button aria-labelledby=veiled></button><p id=veiled hidden>All <b hidden>of</b> <b aria-hidden=true>it</b></p>",
    "<button aria-labelledby=open></button><p id=open>Only <b hidden>not</b> this</p>",
    "<button><b style=visibility:hidden>no <i style=visibility:visible>yes</i></b></button>",
    "<div><template shadowrootmode=open><button>Own <slot></slot></button></template>slotted</div>",
    "<div><template shadowrootmode=closed><label for=in>Closed</label><input id=in></template></div>",
];

#[test]
fn controls_have_the_roles_and_names_that_chrome_gives_them() {
    let page = Page::with(&CASES.iter().map(|case| format!("<div>{case}</div>")).collect::<String>());
    let mut chromes = Oracle::start().roles_and_names(&page.site.url("/"));
    chromes.retain(|(role, _)| CONTROL_ROLES.split(' ').any(|known| known == role));
    let ours: Vec<_> = page.controls().iter().map(|ours| (ours["role"].as_text(), ours["name"].as_text())).collect();
    assert_eq!((ours.len(), chromes.len()), (CASES.len(), CASES.len()), "{ours:?}\n{chromes:?}");
    let compared = CASES.iter().zip(ours.iter().zip(&chromes)).filter(|(_, (ours, chromes))| ours != chromes);
    let wrong: Vec<_> = compared.map(|(case, (ours, chromes))| format!("{case}: {ours:?}, not {chromes:?}")).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_control_inside_a_label_gives_its_value() {
    let embedded = [
        "<input value=3 aria-label=No>",
        "<input type=number value=3>",
        "<input type=range max=5 value=3>",
        "<select><option>2<option selected>3</select>",
        "<span role=combobox tabindex=0 aria-label=No>3</span>",
        "<span role=slider aria-valuenow=1 aria-valuetext=3></span>",
        "<span role=spinbutton aria-valuenow=3>x</span>",
        "<ul role=listbox><li role=option>2<li role=option aria-selected=true>3</ul>",
    ];
    let page =
        Page::with(&embedded.map(|inner| format!("<label><input type=checkbox> Flash {inner} times</label>")).concat());
    let mut chromes = Oracle::start().roles_and_names(&page.site.url("/"));
    chromes.retain(|(role, _)| role == "checkbox");
    let mut ours: Vec<_> =
        page.controls().iter().map(|ours| (ours["role"].as_text(), ours["name"].as_text())).collect();
    ours.retain(|(role, _)| role == "checkbox");
    assert_eq!(ours, vec![("checkbox".into(), "Flash 3 times".into()); embedded.len()]);
    assert_eq!(ours, chromes);
}
