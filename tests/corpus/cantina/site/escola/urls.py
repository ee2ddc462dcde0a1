from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from almoco import views

urlpatterns = [
    path("", views.cardapio, name="cardapio"),
    path("entrar/", LoginView.as_view(template_name="entrar.html"), name="entrar"),
    path("sair/", LogoutView.as_view(), name="sair"),
    path("pratos/<int:prato_id>/pedir/", views.pedir, name="pedir"),
    path("pedidos/", views.pedidos, name="pedidos"),
    path("pedidos/<int:pk>/cancelar/", views.cancelar, name="cancelar"),
    path("alunos/", views.alunos, name="alunos"),
    path("alunos/<int:pk>/ficha/", views.ficha, name="ficha"),
    path("alunos/<int:pk>/recarga/", views.recarga, name="recarga"),
    path("cozinha/", views.cozinha, name="cozinha"),
    path("cozinha/<int:pk>/entregar/", views.entregar, name="entregar"),
    path("fale-conosco/", views.contato, name="contato"),
]
