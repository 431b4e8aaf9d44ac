export class SpiderState {}
