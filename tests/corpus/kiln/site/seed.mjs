import { hash, save } from "./store.mjs";

const member = (id, name, role, credit) => {
  const login = name.toLowerCase();
  return { id, name, email: `${login}@kiln.example`, role, credit, password: hash(`stoneware-${login}`) };
};

save("members", [member(1, "Greta", "admin", 0), member(2, "Noor", "potter", 8000), member(3, "Felix", "potter", 4500)]);
save("pieces", [
  { id: 1, ownerId: 2, title: "Salad bowl", firing: "glaze", grams: 900, due: "2035-03-10", status: "waiting" },
  { id: 2, ownerId: 3, title: "Tall vase", firing: "raku", grams: 1600, due: "2035-03-14", status: "waiting" },
  { id: 3, ownerId: 2, title: "Butter dish", firing: "bisque", grams: 420, due: "2035-04-02", status: "waiting" },
  { id: 4, ownerId: 3, title: "Garden lantern", firing: "glaze", grams: 2300, due: "2035-04-20", status: "waiting" },
  { id: 5, ownerId: 2, title: "Espresso cups", firing: "glaze", grams: 350, due: "2035-02-01", status: "fired" },
  { id: 6, ownerId: 3, title: "Soap tray", firing: "bisque", grams: 200, due: "2035-05-05", status: "waiting" },
]);
save("gifts", []);
