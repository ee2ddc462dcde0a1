import { api, byId, onSubmit } from "./common.js";

onSubmit(byId("login"), async (values) => {
  if (await api("POST", "/login", values)) location.reload();
});
