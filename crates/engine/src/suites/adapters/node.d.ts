// Node's globals, for the type checker.
declare const Buffer: any;
declare const __dirname: string;
declare const process: any;
declare const require: any;
declare module "node:*";
