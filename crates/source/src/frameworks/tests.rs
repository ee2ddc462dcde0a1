use sitemend_core::manifest::SourceFile;

use crate::{Site, fields, helper, routes};

fn sources(files: &[(&str, &str)]) -> Vec<SourceFile> {
    files.iter().map(|(path, text)| SourceFile { path: (*path).into(), text: (*text).into() }).collect()
}

/// Each as its methods, path, name and the first line of its handler.
fn routes_of(files: &[(&str, &str)], listing: &str) -> Vec<String> {
    let sources = sources(files);
    let site = Site::new(&sources, Default::default(), listing);
    let describe = |route: &routes::Route| {
        let code = route.code(&site).lines().next().unwrap().trim();
        format!("{} {} {} | {code}", route.methods.join(","), route.path, route.name.as_deref().unwrap_or("-"))
    };
    site.routes().iter().map(describe).collect()
}

#[test]
fn rails_routes_are_read_with_their_scopes_names_and_actions() {
    let table = "Rails.application.routes.draw do\n  root \"posts#index\"\n  get \"about-us\", to: \"pages#about\"\n  \
        resources :posts, only: [:index, :edit] do\n    member do\n      post :like\n    end\n  end\n  \
        namespace :admin do\n    resources :stories, only: :show\n  end\nend\n";
    let posts = "class PostsController\n  def index\n  end\n  def edit\n  end\n  def like\n  end\nend\n";
    let files = [
        ("config/routes.rb", table),
        ("app/controllers/posts_controller.rb", posts),
        ("app/controllers/admin/stories_controller.rb", "class S\n  def show\n  end\nend\n"),
        ("app/views/pages/about.html.erb", "<h1>About</h1>\n"),
    ];
    let expected = [
        "GET / root | def index",
        "GET /about-us about_us | <h1>About</h1>",
        "GET /posts posts | def index",
        "GET /posts/*/edit edit_post | def edit",
        "POST /posts/*/like like_post | def like",
        "GET /admin/stories/* admin_story | def show",
    ];
    assert_eq!(routes_of(&files, ""), expected);
}

#[test]
fn laravel_routes_are_read_with_their_groups_and_controllers() {
    let table = "<?php\nRoute::prefix('shop')->group(function () {\n    \
        Route::post('orders/{order}', [OrderController::class, 'update'])->name('orders.update');\n});\n\
        Route::get('/help', 'OrderController@help');\n";
    let orders =
        "<?php\nclass OrderController {\n  public function update($r) {\n  }\n  public function help() {\n  }\n}\n";
    let files = [("routes/web.php", table), ("app/Http/OrderController.php", orders)];
    let expected =
        ["POST /shop/orders/* orders.update | public function update($r) {", "GET /help - | public function help() {"];
    assert_eq!(routes_of(&files, ""), expected);
}

#[test]
fn go_and_sinatra_routes_lead_to_their_handlers() {
    let go = "func main() {\n\tmux.HandleFunc(\"POST /notes/{id}\", save)\n}\n\nfunc save(w Writer) {\n\tok()\n}\n";
    assert_eq!(routes_of(&[("main.go", go)], ""), ["POST /notes/* - | func save(w Writer) {"]);
    let ruby = "post '/notes/:id' do\n  save\n  redirect '/'\nend\n";
    assert_eq!(routes_of(&[("app.rb", ruby)], ""), ["POST /notes/* - | post '/notes/:id' do"]);
}

#[test]
fn the_apps_own_list_gives_a_prefix_that_the_source_works_out() {
    let views = "bp = Blueprint('shop', __name__, url_prefix=ROOT)\n\n@bp.get('/cart')\ndef cart():\n    pass\n";
    let listing = "Endpoint   Methods    Rule\n---------  ---------  ----\nshop.cart  GET, POST  /store/cart\n";
    assert_eq!(routes_of(&[("shop.py", views)], listing), ["GET /store/cart cart | def cart():"]);
    let listed = routes::listed(
        "   edit_post GET    /posts/:id/edit(.:format) posts#edit\n  PATCH  /posts/:id(.:format) posts#update\n",
    );
    let rows: Vec<_> = listed.iter().map(|row| (row.name.as_deref(), row.methods.join(","), &*row.path)).collect();
    assert_eq!(rows, [(Some("edit_post"), "GET".into(), "/posts/*/edit"), (None, "PATCH".into(), "/posts/*")]);
}

#[test]
fn each_frameworks_reads_helpers_and_tokens_are_known() {
    let code = "params[:a]; params.require(:x).permit(:b, :c); r.FormValue(\"d\"); $request->input('e');";
    let mut read: Vec<&str> = fields::read_in(code).into_iter().map(|name| &code[name]).collect();
    read.sort_unstable();
    assert_eq!(read, ["a", "b", "c", "d", "e"]);
    let page = "<%= link_to 'Edit', edit_post_path(post) %> {{ route('orders.show') }} {% url 'shop:cart' %}";
    assert_eq!(Vec::from_iter(helper::names(page).map(|name| &page[name])), ["edit_post", "orders.show", "shop:cart"]);
    assert!(
        ["@csrf", "{% csrf_token %}", "{{ form.hidden_tag() }}"].iter().all(|own| super::TOKEN_MARKUP.is_match(own))
    );
}

#[test]
fn annotated_methods_are_routes_under_their_classes_prefix() {
    let nest = "@Controller('cats')\nclass Cats {\n  @Post(':id')\n  @Auth()\n  feed() {\n    go();\n  }\n}\n";
    let symfony = "<?php\n#[Route('/shop')]\nclass Till {\n    #[Route('/pay/{id}', name: 'pay', methods: ['POST'])]\n    \
        function pay() {\n        go();\n    }\n}\n";
    let expected = ["POST /cats/* - | feed() {", "POST /shop/pay/* pay | function pay() {"];
    assert_eq!(routes_of(&[("cats.ts", nest), ("Till.php", symfony)], ""), expected);
}
