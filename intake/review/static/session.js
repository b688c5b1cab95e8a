// Stores the session's path prefix. On the sign-in page, reopens the URL under the stored prefix.
const STORAGE_KEY = "sessionPrefix";
const { root } = document.documentElement.dataset;

if (root) {
  localStorage.setItem(STORAGE_KEY, root);
} else {
  const prefix = localStorage.getItem(STORAGE_KEY);
  // If the stored session has just been rejected, a redirect would loop.
  if (prefix && !location.pathname.startsWith(`${prefix}/`)) {
    const path = location.pathname.replace(/^\/session\/\w+/, "") || "/";
    location.replace(prefix + path + location.search + location.hash);
  }
}
