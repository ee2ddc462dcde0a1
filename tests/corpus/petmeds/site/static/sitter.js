import { api, byId, onSubmit } from "./common.js";

onSubmit(byId("sitter"), (values) => api("PUT", "/sitter", values));
