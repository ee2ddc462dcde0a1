import { useSyncExternalStore } from "react";

/** @param {string} path */
export function navigate(path) {
  history.pushState(null, "", path);
  dispatchEvent(new PopStateEvent("popstate"));
}

/** @param {() => void} onChange */
function subscribe(onChange) {
  addEventListener("popstate", onChange);
  return () => removeEventListener("popstate", onChange);
}

export const usePath = () => useSyncExternalStore(subscribe, () => location.pathname);

/** @param {{ to: string, children: import("react").ReactNode }} props */
export function Link({ to, children }) {
  const follow = (event) => {
    event.preventDefault();
    navigate(to);
  };
  return <a href={to} onClick={follow}>{children}</a>;
}
